"""One file's scopes, what each name in them is bound to, and when each node runs."""

from __future__ import annotations

import ast
import collections
import dataclasses
import enum
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tf1compat._doctor import sources
from tf1compat._python2 import syntax

# These fields hold nodes with no contents, such as `Load` and `Add`.
_MARKERS = ("ctx", "op", "ops")
_MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__", "__name__ in '__main__'")
_PROBE = re.compile(
    r"\b(PY[23]\w*|TYPE_CHECKING|hasattr|os\.name|platform|python_version|sys\.version\w*"
    r"|version_info|__version__|VERSION)\b"
)
_LOOKUP_ERRORS = re.compile(r"\b(Attribute|Import|ModuleNotFound|Name)Error\b")
_ANY_ERROR = re.compile(r"^$|\b(Base)?Exception\b")
# A `try` around so few statements is there to see whether they work.
_STATEMENTS_IN_A_PROBE = 3


class Condition(enum.IntEnum):
    """Whether a node runs whenever its function does."""

    ALWAYS = 0
    SOMETIMES = 1
    # Behind a test of a version, or in a `try` that expects a name to be missing.
    PROBED = 2


@dataclasses.dataclass(frozen=True)
class Import:
    """`import module`, or `from module import name`. `level` counts the leading dots."""

    module: str
    name: str | None = None
    level: int = 0

    @property
    def dotted(self) -> str:
        """The whole name of what is imported."""
        return self.module if self.name in (None, "*") else f"{self.module}.{self.name}"


@dataclasses.dataclass(eq=False)
class Scope:
    """A module, a class or a function.

    Attributes:
        bindings: For each name, all that it is ever bound to; None for a value that is not known.
        sites: The nodes that run with this scope. A class's run with the scope around it.
    """

    outline: Outline
    node: ast.AST | None = None
    parent: Scope | None = None
    bindings: dict[str, list[Scope | Import | ast.expr | None]] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(list)
    )
    sites: list[Site] = dataclasses.field(default_factory=list)

    @property
    def is_class(self) -> bool:
        """Whether this is the body of a class."""
        return isinstance(self.node, ast.ClassDef)

    @property
    def runs_with(self) -> Scope:
        """The function or the module whose execution runs this scope's statements."""
        return self.parent.runs_with if self.parent and self.is_class else self


@dataclasses.dataclass(eq=False)
class Site:
    """A node and its surroundings.

    Attributes:
        needs_main: Whether it is under `if __name__ == "__main__"`.
    """

    node: Any
    parent: Site | None
    scope: Scope
    cell: int | None
    condition: Condition = Condition.ALWAYS
    needs_main: bool = False

    @property
    def line(self) -> int | None:
        """The line in the file or the cell."""
        return getattr(self.node, "lineno", None)

    @property
    def outer(self) -> Any:
        """The node around this one."""
        return self.parent and self.parent.node

    def imports(self) -> list[Import]:
        """What the node imports, if it is an import statement."""
        match self.node:
            case ast.Import(names=names):
                return [Import(alias.name) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                return [Import(module or "", alias.name, level) for alias in names]
        return []


class Outline:
    """A parsed file.

    Attributes:
        sites: Every node that has a line, and each block's tree, in the order of the file.
        stars: The modules of `from module import *`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks = sources.read(path)
        self.top = Scope(self)
        self.sites: list[Site] = []
        self.stars: list[Import] = []
        self._scopes: dict[ast.AST, Scope] = {}
        # A loop and not recursion, because generated code can nest very deeply.
        pending = [Site(block.tree, None, self.top, block.cell) for block in reversed(self.blocks)]
        while pending:
            site = pending.pop()
            if site.line or not site.parent:
                self.sites.append(site)
                site.scope.runs_with.sites.append(site)
                self._bind(site)
            pending += reversed(list(self._children(site)))

    @property
    def is_notebook(self) -> bool:
        """Whether the file is a Jupyter notebook."""
        return self.path.suffix == ".ipynb"

    @functools.cached_property
    def has_main(self) -> bool:
        """Whether the file has code for when it is run as a script."""
        return any(site.needs_main for site in self.top.sites)

    @functools.cached_property
    def is_python3(self) -> bool:
        """Whether the file has syntax that Python 2 lacked."""
        return any(syntax.is_new_in_python3(site.node) for site in self.sites)

    def scope_of(self, node: ast.AST) -> Scope | None:
        """The scope of a function, a lambda or a class in this file."""
        return self._scopes.get(node)

    def _bind(self, site: Site) -> None:
        bindings = site.scope.bindings
        match node := site.node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                self._scopes[node] = Scope(self, node, site.scope)
                if not isinstance(node, ast.Lambda):
                    bindings[node.name].append(self._scopes[node])
            case ast.Import():
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    bindings[alias.asname or module].append(Import(module))
            case ast.ImportFrom():
                for alias, imported in zip(node.names, site.imports(), strict=True):
                    if alias.name == "*":
                        self.stars.append(dataclasses.replace(imported, name=None))
                    else:
                        bindings[alias.asname or alias.name].append(imported)
            case ast.Name(ctx=ast.Store()):
                is_plain = isinstance(site.outer, ast.Assign)
                bindings[node.id].append(site.outer.value if is_plain else None)
            case ast.ExceptHandler(name=str(name)):
                bindings[name].append(None)
            case ast.Global():
                for name in node.names:
                    self.top.bindings.setdefault(name, [])
        if (scope := self._scopes.get(node)) and not scope.is_class:
            for parameter in ast.walk(node.args):
                if isinstance(parameter, ast.arg):
                    scope.bindings[parameter.arg].append(None)

    def _children(self, site: Site) -> Iterator[Site]:
        node = site.node
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            children = [c for c in children if isinstance(c, ast.AST) and field not in _MARKERS]
            if not children:
                continue
            scope, condition, needs_main = site.scope, site.condition, site.needs_main
            if field == "body" and node in self._scopes:
                scope = self._scopes[node]
            elif field == "body" and isinstance(node, ast.If) and _is_main_test(node.test):
                needs_main = True
            else:
                condition = max(condition, _condition(node, field))
            for index, child in enumerate(children):
                is_optional = isinstance(node, ast.BoolOp) and index > 0
                own = max(condition, Condition.SOMETIMES) if is_optional else condition
                yield Site(child, site, scope, site.cell, own, needs_main)


def _is_main_test(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and ast.unparse(test) in _MAIN_TESTS


def _condition(node: ast.AST, field: str) -> Condition:
    """When one field of a node runs. A loop is taken to run at least once."""
    match node:
        case ast.If() | ast.IfExp() if field != "test":
            return (
                Condition.PROBED if _PROBE.search(ast.unparse(node.test)) else Condition.SOMETIMES
            )
        case ast.Try() if field != "finalbody":
            return _condition_in_try(node, field)
        case ast.Assert() if field == "msg":
            return Condition.SOMETIMES
        case ast.Match() if field == "cases":
            return Condition.SOMETIMES
    return Condition.ALWAYS


def _condition_in_try(node: ast.Try, field: str) -> Condition:
    survivors = [h for h in node.handlers if not isinstance(h.body[-1], ast.Raise)]
    caught = [ast.unparse(handler.type) if handler.type else "" for handler in survivors]
    catches_any = any(map(_ANY_ERROR.search, caught))
    is_short = all(
        isinstance(s, ast.Assign | ast.Expr | ast.Import | ast.ImportFrom) for s in node.body
    )
    is_short = is_short and len(node.body) <= _STATEMENTS_IN_A_PROBE
    if any(map(_LOOKUP_ERRORS.search, caught)) or (catches_any and is_short):
        return Condition.PROBED
    return Condition.SOMETIMES if catches_any or field == "handlers" else Condition.ALWAYS
