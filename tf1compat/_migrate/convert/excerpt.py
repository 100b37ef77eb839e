"""Picks the statements that an expression needs, from a script and from its TF1 siblings."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator

from tf1compat._migrate.convert.flow import Flow
from tf1compat._migrate.convert.project import (
    Import,
    Module,
    Symbol,
    bound_name,
    dotted_parts,
    is_guard,
)
from tf1compat._migrate.loader.expression import last_name
from tf1compat._migrate.loader.main_program import without_main_program

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclasses.dataclass(frozen=True)
class Reference:
    """A dotted name in `module` that stands for a global variable, among the `local` ones."""

    module: Module
    node: ast.expr
    symbol: Symbol
    local: frozenset[str]


class Excerpt:
    """What an expression in the main module relies on.

    Attributes:
        chosen: The statements of each module, and the methods of the classes among them.
        symbols: The variables that those use.
        references: Each place where they do.
    """

    def __init__(self, main: Module, entry: ast.expr) -> None:
        self.chosen: dict[Module, set[ast.AST]] = {main: set()}
        self.symbols: list[Symbol] = []
        self.references: list[Reference] = []
        self._main = main
        self._main_body = without_main_program(main.tree, last_name(entry), has_args=True).body
        self._words: set[str] = set()  # Attribute names, and strings that `getattr` may be given.
        self._follow(main, entry)
        while more := list(self._more()):
            for module, node in more:
                self.chosen[module].add(node)
                self._follow(module, node)

    def statements(self, module: Module) -> list[ast.stmt]:
        """What importing a module runs. For the main one, that includes parsing its options."""
        body = self._main_body if module is self._main else module.tree.body
        return [node for node in body if not is_guard(node)]

    def _more(self) -> Iterator[tuple[Module, ast.AST]]:
        for module, chosen in list(self.chosen.items()):
            names = {symbol.name for symbol in self.symbols if symbol.module is module}
            for node in self.statements(module):
                if node not in chosen:
                    if self._is_needed(module, node, names):
                        yield module, node
                elif isinstance(node, ast.ClassDef):
                    methods = (n for n in node.body if isinstance(n, ast.FunctionDef))
                    needed = (n for n in methods if n not in chosen and self._is_used(node, n))
                    yield from ((module, method) for method in needed)

    def _is_needed(self, module: Module, node: ast.stmt, names: set[str]) -> bool:
        if isinstance(node, ast.ImportFrom) and node in module.stars:
            source = module.source_of(node)
            return not (source and source.is_tf1)
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            return any(alias.name == "annotations" for alias in node.names)
        if isinstance(node, Import):
            return any(bound_name(alias) in names for alias in node.names)
        if isinstance(node, ast.Expr) and _callee(node).startswith("DEFINE_"):
            return "FLAGS" in self._words  # Even if it is not read: the command line may set it.
        flow = Flow.of_tree(node)
        return edits_path(node) or bool((flow.binds | flow.mutates - module.imports.keys()) & names)

    def _is_used(self, owner: ast.ClassDef, method: ast.FunctionDef) -> bool:
        """Whether something may call the method: the excerpt, Python, a library or a thread."""
        known = {"object", *(name for module in self.chosen for name in module.defined)}
        has_foreign_base = any(ast.unparse(b).rpartition(".")[2] not in known for b in owner.bases)
        return (
            method.name in self._words
            or method.name.startswith("__")
            or has_foreign_base
            or _runs_enqueue(owner, method)
        )

    def _follow(self, module: Module, node: ast.AST) -> None:
        """Notes what a chosen node uses. A class's methods are chosen one by one."""
        parts = [node]
        if isinstance(node, ast.ClassDef):
            parts = [n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.FunctionDef)]
        for part in parts:
            for inner in ast.walk(part):
                word = getattr(inner, "attr" if isinstance(inner, ast.Attribute) else "value", None)
                if isinstance(word, str):
                    self._words.add(word)
                elif isinstance(inner, ast.alias):
                    self._words.add(inner.name)
                elif isinstance(node, ast.ClassDef) and isinstance(inner, ast.Name):
                    self._words.add(inner.id)
            for name, local in _global_names(part, frozenset()):
                self._refer(module, name, local)

    def _refer(self, module: Module, node: ast.expr, local: frozenset[str]) -> None:
        parts = dotted_parts(node)
        is_store = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        found = module.resolve(parts[:-1] if is_store else parts)
        symbol, length = found or (Symbol(module, parts[0]), 1)
        for _ in parts[length:]:
            node = node.value  # type: ignore[attr-defined]
        self.references.append(Reference(module, node, symbol, local))
        self.chosen.setdefault(symbol.module, set())
        if symbol not in self.symbols:
            self.symbols.append(symbol)


def edits_path(node: ast.AST) -> bool:
    """Whether the statement is a call such as `sys.path.append(folder)`."""
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("sys.path.")


def _global_names(
    node: ast.AST, local: frozenset[str]
) -> Iterator[tuple[ast.expr, frozenset[str]]]:
    """The longest dotted names that start with no local variable, each with the local ones."""
    if parts := dotted_parts(node):
        assert isinstance(node, ast.expr)
        if parts[0] not in local:
            yield node, local
        return
    inner = local | _locals_of(node)
    for child in ast.iter_child_nodes(node):
        is_outside = isinstance(child, ast.arguments) or child in getattr(
            node, "decorator_list", ()
        )
        yield from _global_names(child, local if is_outside else inner)


def _locals_of(node: ast.AST) -> set[str]:
    """The variables of a function or a comprehension, other than those that it imports."""
    if isinstance(node, _COMPREHENSIONS):
        targets = (name for loop in node.generators for name in ast.walk(loop.target))
        return {name.id for name in targets if isinstance(name, ast.Name)}
    if not isinstance(node, _FUNCTIONS):
        return set()
    names = {n.arg for n in ast.walk(node.args) if isinstance(n, ast.arg)}
    for statement in node.body if isinstance(node.body, list) else ():
        names |= Flow.of_tree(statement).binds
    for inner in ast.walk(node):
        if isinstance(inner, ast.Global):
            names -= set(inner.names)
        elif isinstance(inner, ast.alias):
            names.discard(bound_name(inner))
    return names


def _callee(node: ast.AST) -> str:
    """The last name of what a call, or a statement that is one call, calls. Otherwise ""."""
    call = node.value if isinstance(node, ast.Expr | ast.Assign) else node
    return (last_name(call) or "") if isinstance(call, ast.Call) else ""


def _runs_enqueue(owner: ast.ClassDef, method: ast.FunctionDef) -> bool:
    """Whether the method gives a Session an enqueue op that its class has made."""
    made = (n for n in ast.walk(owner) if isinstance(n, ast.Assign))
    ops = {ast.unparse(n.targets[0]) for n in made if _callee(n).startswith("enqueue")}
    runs = (n for n in ast.walk(method) if isinstance(n, ast.Call) and _callee(n) == "run")
    return any(ast.unparse(argument) in ops for run in runs for argument in run.args[:1])
