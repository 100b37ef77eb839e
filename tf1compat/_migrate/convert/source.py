"""The user's module: its tree and lines, what its names stand for, and which names are free."""

from __future__ import annotations

import ast
import itertools
from pathlib import Path
from typing import NoReturn

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.convert.syntax import code, flow_of
from tf1compat._migrate.loader import parse

_TF1_ROOTS = ("tensorflow.compat.v1", "tf1compat.v1")


class Refusal(Exception):
    """The function cannot be converted faithfully. The message has the line and the reason."""


class Source:
    """A parsed file, and the top-level function in it that is being converted."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, tree = path, parse(path)
        try:
            wrapper = MetadataWrapper(cst.parse_module(path.read_bytes()))
        except cst.ParserSyntaxError as error:
            raise UsageError(f"{path} is not Python 3: {str(error).splitlines()[0]}") from None
        self.module = wrapper.module
        self.functions = {
            node.name.value: node for node in self.module.body if isinstance(node, cst.FunctionDef)
        }
        if name not in self.functions:
            raise UsageError(f"{path} has no top-level function '{name}'")
        self.function = self.functions[name]
        self.imports = _imported_names(tree)
        self._positions = wrapper.resolve(PositionProvider)
        self._used_names = set(self.imports).union(*(flow_of(n).binds for n in self.module.body))
        for function in self.reachable(self.function):
            self._used_names |= _variables(ast.parse(code(function)))

    def full_name(self, node: cst.CSTNode) -> str:
        """The dotted path of an imported name, with "tensorflow" for TF1. Otherwise ""."""
        dotted = dotted_name(node)
        return _expand(dotted, self.imports) if dotted.partition(".")[0] in self.imports else ""

    def reachable(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        """The node, and the module's functions that it mentions, directly or through others."""
        nodes, others = [node], dict(self.functions)
        for current in nodes:
            nodes += [others.pop(name) for name in flow_of(current).reads & others.keys()]
        return nodes

    def fresh_name(self, *wanted: str) -> str:
        """A name that hides none of the user's: the first free one, or the first with a number."""
        numbered = (f"{wanted[0]}_{number}" for number in itertools.count(2))
        name = next(n for n in itertools.chain(wanted, numbered) if n not in self._used_names)
        self._used_names.add(name)
        return name

    def line_of(self, node: cst.CSTNode, default: int | None = None) -> int:
        """Where the node is, or if it is a copy, the first line that has its text."""
        if node in self._positions:
            return self._positions[node].start.line
        lines = enumerate(self.module.code.splitlines(), 1)
        return default or next((number for number, text in lines if code(node) in text), 1)

    def refuse(self, line: int, reason: str) -> NoReturn:
        """Ends the conversion with a `Refusal`."""
        raise Refusal(f"{self.path}:{line}: cannot convert, because {reason}")


def dotted_name(node: cst.CSTNode) -> str:
    """The text of a name like `a.b.c`, or "" for any other node."""
    if isinstance(node, cst.Attribute) and (base := dotted_name(node.value)):
        return f"{base}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _variables(tree: ast.AST) -> set[str]:
    fields = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name", ast.ClassDef: "name"}
    return {getattr(node, fields[type(node)]) for node in ast.walk(tree) if type(node) in fields}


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
