"""The user's module: its tree, what its names stand for, and its line numbers."""

from __future__ import annotations

import ast
import itertools
from pathlib import Path
from typing import NoReturn

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, PositionProvider

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.convert.syntax import Statement, code, flow_of

_TF1_ROOTS = ("tensorflow.compat.v1", "tf1compat.v1")


class Refusal(Exception):
    """The function cannot be converted faithfully. The message has the line and the reason."""


class Source:
    """A parsed file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            text = path.read_bytes()
            tree = ast.parse(text, str(path))
            wrapper = MetadataWrapper(cst.parse_module(text))
        except (SyntaxError, ValueError, cst.ParserSyntaxError) as error:
            raise UsageError(f"{path} is not Python 3: {str(error).splitlines()[0]}") from None
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        self.module = wrapper.module
        self.functions = {
            node.name.value: node for node in self.module.body if isinstance(node, cst.FunctionDef)
        }
        self.imports = _imported_names(tree)
        self._positions = wrapper.resolve(PositionProvider)

    def full_name(self, node: cst.CSTNode) -> str:
        """The dotted path of an imported name, with "tensorflow" for TF1. Otherwise ""."""
        base = node
        while isinstance(base, cst.Attribute):
            base = base.value
        if not isinstance(base, cst.Name) or base.value not in self.imports:
            return ""
        return _expand(get_full_name_for_node(node) or "", self.imports)

    def line_of(self, node: cst.CSTNode, default: int | None = None) -> int:
        """Where the node is, or if it is a copy, the first line that has its text."""
        if node in self._positions:
            return self._positions[node].start.line
        lines = enumerate(self.module.code.splitlines(), 1)
        return default or next((number for number, text in lines if code(node) in text), 1)

    def statement(self, node: cst.CSTNode, default_line: int | None = None) -> Statement:
        return Statement(node, self.line_of(node, default_line))

    def refuse(self, line: int, reason: str) -> NoReturn:
        raise Refusal(f"{self.path}:{line}: cannot convert, because {reason}")


class Names:
    """Makes up variable names that hide none of the user's."""

    def __init__(self, source: Source, function: str) -> None:
        flows = (flow_of(node) for node in source.module.body)
        self._taken = {*source.imports, *(name for flow in flows for name in flow.binds)}
        reachable, others = [source.functions[function]], dict(source.functions)
        for node in reachable:
            reachable += [others.pop(name) for name in flow_of(node).reads & others.keys()]
            for inner in ast.walk(ast.parse(code(node))):
                if isinstance(inner, ast.Name | ast.arg | ast.FunctionDef | ast.ClassDef):
                    self._taken.add(_name_of(inner))

    def fresh(self, *wishes: str) -> str:
        """The first of the wishes that is free, or else the first with a number."""
        numbered = (f"{wishes[0]}_{number}" for number in itertools.count(2))
        name = next(n for n in itertools.chain(wishes, numbered) if n not in self._taken)
        self._taken.add(name)
        return name


def _name_of(node: ast.Name | ast.arg | ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.arg if isinstance(node, ast.arg) else node.name


def _imported_names(tree: ast.Module) -> dict[str, str]:
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            names |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    for node in tree.body:  # Shorthands, such as `slim = tf.contrib.slim`.
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute):
            value = _expand(ast.unparse(node.value), names)
            if value.startswith("tensorflow.") and "(" not in value and "FLAGS" not in value:
                names[ast.unparse(node.targets[0])] = value
    return names


def _expand(dotted: str, imports: dict[str, str]) -> str:
    first, dot, rest = dotted.partition(".")
    name = imports.get(first, "") + dot + rest
    for root in _TF1_ROOTS:
        if f"{name}.".startswith(f"{root}."):
            return "tensorflow" + name.removeprefix(root)
    return name
