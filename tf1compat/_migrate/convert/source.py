"""The bundled code: its tree and lines, what its names stand for, and which names are free."""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.bundle import Bundle
from tf1compat._migrate.convert.syntax import code, flow_of

_TF1_ROOTS = ("tensorflow.compat.v1", "tf1compat.v1")
_SLIMS = ("tensorflow.contrib.slim", "tf_slim")


class Refusal(Exception):
    """The function cannot be converted faithfully. The message has the line and the reason."""


class Source:
    """A parsed bundle.

    Attributes:
        functions, classes: The top-level definitions, by name.
        owners: The class of each method.
        imports: The dotted path behind each imported name.
        tf, slim, data: What the new code calls TensorFlow, tf-slim and `tf1compat.data`.
        function: The function that is being converted, in a copy made by `within`.
    """

    function: cst.FunctionDef

    def __init__(self, bundle: Bundle) -> None:
        self._lines = bundle.lines
        try:
            wrapper = MetadataWrapper(cst.parse_module(bundle.text), unsafe_skip_copy=True)
        except cst.ParserSyntaxError as error:
            path = bundle.lines[min(error.raw_line, len(bundle.lines)) - 1].path
            raise UsageError(f"{path} is not Python 3: {error.message}") from None
        self.module, body = wrapper.module, wrapper.module.body
        self.functions = {n.name.value: n for n in body if isinstance(n, cst.FunctionDef)}
        self.classes = {n.name.value: n for n in body if isinstance(n, cst.ClassDef)}
        self.owners = {
            node: owner
            for owner in self.classes.values()
            for node in owner.body.body
            if isinstance(node, cst.FunctionDef)
        }
        self.imports = imported_names(ast.parse(bundle.text))
        self._positions = wrapper.resolve(PositionProvider)
        self._used_names = set(self.imports).union(*(flow_of(node).binds for node in body))
        self.issued_names: set[str] = set()
        aliases = (name for name in self.imports if self.full_name(cst.Name(name)) == "tensorflow")
        self.tf, self.data = next(aliases, None) or self.fresh_name("tf"), "data"
        slims = (name for name in self.imports if self.full_name(cst.Name(name)) in _SLIMS)
        self.slim = next(slims, None) or self.fresh_name("slim", "tf_slim")

    def name_data(self, users: Iterable[cst.CSTNode]) -> None:
        """Picks a name for `tf1compat.data` that is free in the functions that will use it."""
        taken = self._used_names.union(*map(variables, users))
        self.data = next(n for n in _candidates("data", "tf1data") if n not in taken)
        self._used_names.add(self.data)

    def within(self, function: cst.FunctionDef) -> Source:
        """A copy whose fresh names are for one function."""
        inner = copy.copy(self)
        inner.function, inner.issued_names = function, set()
        inner._used_names = self._used_names | variables(function)
        return inner

    def full_name(self, node: cst.CSTNode) -> str:
        """The dotted path of an imported name, with "tensorflow" for TF1. Otherwise ""."""
        dotted = dotted_name(node)
        return _expand(dotted, self.imports) if dotted.partition(".")[0] in self.imports else ""

    def method(self, owner: cst.ClassDef | None, name: str) -> cst.FunctionDef | None:
        """A class's own method, or the one that it inherits."""
        if owner is None:
            return None
        own = (f for f, c in self.owners.items() if c is owner and f.name.value == name)
        bases = (self.classes.get(code(base.value)) for base in owner.bases)
        inherited = (self.method(base, name) for base in bases if base is not owner)
        return next(filter(None, itertools.chain(own, inherited)), None)

    def reachable(self, node: cst.CSTNode, but_not: Collection[Any] = ()) -> list[cst.CSTNode]:
        """The node, and the functions and methods that it mentions, directly or through others."""
        nodes = [node]
        others = [f for f in [*self.functions.values(), *self.owners] if f not in but_not]
        for current in nodes:
            reads = flow_of(current).reads
            attributes = {found.attr.value for found in syntax.attributes_in(current)}
            more = [
                f for f in others if f.name.value in (attributes if f in self.owners else reads)
            ]
            nodes += more
            others = [function for function in others if function not in more]
        return nodes

    def fresh_name(self, *wanted: str) -> str:
        """A name that hides none of the user's: the first free one, or the first with a number."""
        name = next(n for n in _candidates(*wanted) if n not in self._used_names)
        self._used_names.add(name)
        self.issued_names.add(name)
        return name

    def reserve(self, function: cst.FunctionDef) -> None:
        """Keeps fresh names away from the variables of a function that is copied in."""
        self._used_names |= variables(function)

    def line_of(self, node: cst.CSTNode, default: int | None = None) -> int:
        """Where the node is, or if it is a copy, the first line that has its text."""
        if node in self._positions:
            return self._positions[node].start.line
        found = (number for number, line in enumerate(self._lines, 1) if code(node) in line.text)
        return default or next(found, 1)

    def path_of(self, node: cst.CSTNode) -> Path:
        """The user's file that a node comes from."""
        return self._lines[self.line_of(node) - 1].path

    def refuse(self, line: int, reason: str) -> NoReturn:
        """Ends the conversion with a `Refusal`."""
        _, path, number = self._lines[line - 1]
        raise Refusal(f"{path}:{number}: cannot convert, because {reason}")


def dotted_name(node: cst.CSTNode) -> str:
    """The text of a name like `a.b.c`, or "" for any other node."""
    if isinstance(node, cst.Attribute) and (base := dotted_name(node.value)):
        return f"{base}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def variables(statement: cst.CSTNode) -> set[str]:
    """Every name that a statement uses or defines, at any depth."""
    fields = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name", ast.ClassDef: "name"}
    nodes = ast.walk(ast.parse(code(statement)))
    return {getattr(node, fields[type(node)]) for node in nodes if type(node) in fields}


def imported_names(tree: ast.Module) -> dict[str, str]:
    """The dotted path behind each name that is imported, or is a shorthand for part of TF."""
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            names |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    for node in tree.body:  # Such as `slim = tf.contrib.slim`.
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Attribute):
            value = _expand(ast.unparse(node.value), names)
            is_library = value.startswith(("tensorflow.", "tf_slim."))
            if is_library and "(" not in value and "FLAGS" not in value:
                names[ast.unparse(node.targets[0])] = value
    return names


def _candidates(*wanted: str) -> Iterable[str]:
    return itertools.chain(wanted, (f"{wanted[0]}_{number}" for number in itertools.count(2)))


def _expand(dotted: str, imports: dict[str, str]) -> str:
    first, dot, rest = dotted.partition(".")
    name = imports.get(first, "") + dot + rest
    for root in _TF1_ROOTS:
        if f"{name}.".startswith(f"{root}."):
            return "tensorflow" + name.removeprefix(root)
    return name
