"""Which variables a statement reads and writes."""

from __future__ import annotations

import ast
import dataclasses
import functools
from collections.abc import Iterable

# Methods that change their object, even where the result is used.
_MUTATORS = {"pop", "popitem", "setdefault"}


@dataclasses.dataclass(frozen=True)
class Flow:
    """The variables of one statement. Each attribute of `self` is one, named as in "self.size".

    Attributes:
        reads: Those whose earlier value it may use.
        binds: Those that it may assign to.
        replaces: Those that it always assigns to.
        mutates: Those whose object it may change, as in `x[i] = y` and `x.append(y)`.
    """

    reads: frozenset[str]
    binds: frozenset[str]
    replaces: frozenset[str]
    mutates: frozenset[str]

    @classmethod
    @functools.lru_cache(maxsize=4096)
    def of(cls, code: str) -> Flow:
        """Analyses the source text of a statement."""
        return cls.of_tree(ast.parse(code))

    @classmethod
    @functools.lru_cache(maxsize=4096)
    def of_tree(cls, tree: ast.AST) -> Flow:
        """Analyses a parsed statement."""
        scope = _Scope()
        scope.visit(tree)
        return cls(*map(frozenset, (scope.reads, scope.binds, scope.bound, scope.mutates)))


def reads_before_writes(flows: Iterable[Flow]) -> set[str]:
    """The variables whose values the statements, run in order, take from outside."""
    reads: set[str] = set()
    replaced: set[str] = set()
    for flow in flows:
        reads |= flow.reads - replaced
        replaced |= flow.replaces
    return reads


def is_attribute(name: str) -> bool:
    """Whether a variable of a `Flow` is an attribute of `self`."""
    return name.startswith("self.")


def _is_own(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"


class _Scope(ast.NodeVisitor):
    """Collects the variables of a tree, visiting its nodes in the order of evaluation."""

    def __init__(self, bound: Iterable[str] = ()) -> None:
        self.bound = set(bound)
        self.reads: set[str] = set()
        self.binds: set[str] = set()
        self.mutates: set[str] = set()

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bind(node.id)
        elif node.id not in self.bound:
            self.reads.add(node.id)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        if _is_own(node):
            return self.visit_Name(ast.Name(ast.unparse(node), node.ctx))
        if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", None) in _MUTATORS:
            self._mutate(node)
        self.generic_visit(node)

    visit_Subscript = visit_Attribute

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
            self._mutate(node.value.func.value)
        self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        self._visit_all([node.value, *node.targets])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name) or _is_own(node.target):
            self.visit(ast.Name(ast.unparse(node.target), ast.Load()))
        self._visit_all([node.value, node.target])

    def visit_alias(self, node: ast.alias) -> None:
        self._bind(node.asname or node.name.partition(".")[0])

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        self.bound = self._branch(node.body) & self._branch(node.orelse)

    def visit_For(self, node: ast.For) -> None:
        self.visit(node.iter)
        self._branch([node.target, *node.body, *node.orelse])

    def visit_While(self, node: ast.While | ast.Try) -> None:
        self._branch(list(ast.iter_child_nodes(node)))

    visit_Try = visit_While

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self._visit_all(node.decorator_list)
        self._bind(node.name)
        self._function(node.args, node.body)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self._function(node.args, [node.body])

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all([*node.decorator_list, *node.bases])
        self._inner([], node.body)
        self._bind(node.name)

    def visit_ListComp(self, node: ast.AST) -> None:
        children = list(ast.iter_child_nodes(node))
        loops = [child for child in children if isinstance(child, ast.comprehension)]
        parts = [part for loop in loops for part in (loop.iter, loop.target, *loop.ifs)]
        self._inner([], [*parts, *(child for child in children if child not in loops)])

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _function(self, arguments: ast.arguments, body: Iterable[ast.AST]) -> None:
        self._visit_all(filter(None, [*arguments.defaults, *arguments.kw_defaults]))
        self._inner([n.arg for n in ast.walk(arguments) if isinstance(n, ast.arg)], body)

    def _inner(self, parameters: Iterable[str], body: Iterable[ast.AST]) -> None:
        scope = _Scope(parameters)
        scope._visit_all(body)
        self.reads |= scope.reads - self.bound

    def _branch(self, nodes: Iterable[ast.AST]) -> set[str]:
        before = set(self.bound)
        self._visit_all(nodes)
        after, self.bound = self.bound, before
        return after

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)

    def _bind(self, name: str) -> None:
        self.bound.add(name)
        self.binds.add(name)

    def _mutate(self, node: ast.expr) -> None:
        while isinstance(node, ast.Attribute | ast.Subscript) and not _is_own(node):
            node = node.value
        if _is_own(node) or (isinstance(node, ast.Name) and node.id != "self"):
            self.mutates.add(ast.unparse(node))
