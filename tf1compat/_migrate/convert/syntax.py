"""Small tools for reading and writing libcst trees."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert.flow import Flow

BLANK = cst.EmptyLine(indent=False)
_LINE_LENGTH = 88


@dataclasses.dataclass(frozen=True)
class Statement:
    """A statement of the function, and the line of the bundle that it came from.

    Attributes:
        copies: Code for how many times a loop made this statement, if it has been taken out of one.
    """

    node: Any
    line: int
    copies: str = ""

    @functools.cached_property
    def flow(self) -> Flow:
        """The variables that the statement reads and writes."""
        return flow_of(self.node)

    @property
    def simple(self) -> Any:
        """The assignment, expression or return; None for a compound statement."""
        return simple(self.node)

    @property
    def value(self) -> Any:
        """The expression that the statement assigns, evaluates or returns, if any."""
        return getattr(self.simple, "value", None)

    @property
    def target(self) -> cst.BaseExpression | None:
        """What the statement assigns to, if it is a plain assignment."""
        is_plain = isinstance(self.simple, cst.Assign) and len(self.simple.targets) == 1
        return self.simple.targets[0].target if is_plain else None

    def with_node(self, node: Any) -> Statement:
        """Other code, which comes from the same line."""
        return Statement(node, self.line, self.copies)

    def under(self, lines: Sequence[cst.EmptyLine]) -> Statement:
        """The statement with more comments or blank lines above it."""
        return self.with_node(under(lines, self.node))


def simple(node: cst.CSTNode) -> Any:
    """The first small statement of a line; None for any other node."""
    return node.body[0] if isinstance(node, cst.SimpleStatementLine) else None


@functools.lru_cache(maxsize=4096)
def code(node: cst.CSTNode) -> str:
    """The node as source text."""
    return cst.Module([]).code_for_node(node)


def flow_of(node: cst.CSTNode) -> Flow:
    return Flow.of(f"({code(node)})" if isinstance(node, cst.BaseExpression) else code(node))


def find(node: cst.CSTNode, pattern: Any) -> list[Any]:
    """The nodes under a node that match."""
    return [found for found in _walk(node) if m.matches(found, pattern)]


def calls_in(node: cst.CSTNode) -> list[cst.Call]:
    return [found for found in _walk(node) if isinstance(found, cst.Call)]


def attributes_in(node: cst.CSTNode) -> list[cst.Attribute]:
    return [found for found in _walk(node) if isinstance(found, cst.Attribute)]


@functools.lru_cache(maxsize=4096)
def _walk(node: cst.CSTNode) -> tuple[cst.CSTNode, ...]:
    found = []

    class Collector(cst.CSTVisitor):
        def on_visit(self, node: cst.CSTNode) -> bool:
            found.append(node)
            return True

    node.visit(Collector())
    return tuple(found)


def definitions(module: cst.Module) -> list[Any]:
    """The top-level statements, with the statements of each class in its place."""
    return [
        n for top in module.body for n in (body_of(top) if isinstance(top, cst.ClassDef) else [top])
    ]


def substitute(node: Any, replace: Callable[[Any], Any]) -> Any:
    """The tree with `replace` applied to each node, from the leaves up.

    A tree in which it replaces nothing stays the same object, and so keeps its line numbers.
    """

    class Substituter(cst.CSTTransformer):
        has_replaced = False

        def on_leave(self, original_node: Any, updated_node: Any) -> Any:
            new = replace(updated_node)
            self.has_replaced |= new is not updated_node
            return new

    substituter = Substituter()
    result = node.visit(substituter)
    return result if substituter.has_replaced else node


def renaming(names: Mapping[str, str]) -> Callable[[Any], Any]:
    """For `substitute`: puts variables in the place of attributes, such as "self.image"."""

    def replace(node: Any) -> Any:
        if not isinstance(node, cst.Attribute):
            return node
        name = names.get(code(node.with_changes(lpar=[], rpar=[])))
        return cst.Name(name, node.lpar, node.rpar) if name else node

    return replace


def replace_nodes(tree: Any, new: Mapping[Any, Any]) -> Any:
    """The tree with other nodes in the place of some of its own."""

    class Replacer(cst.CSTTransformer):
        def on_leave(self, original_node: Any, updated_node: Any) -> Any:
            return new.get(original_node, updated_node)

    return tree.visit(Replacer())


def parameters(function: cst.FunctionDef) -> set[str]:
    return {cast(cst.Param, node).name.value for node in m.findall(function.params, m.Param())}


def argument_code(argument: cst.Arg) -> str:
    """An argument without the comma and the space around it."""
    keyword = f"{argument.keyword.value}=" if argument.keyword else ""
    return f"{argument.star}{keyword}{code(argument.value)}"


def returns(node: cst.CSTNode) -> bool:
    """Whether the statement may return from the function that it is in."""
    if isinstance(node, cst.FunctionDef | cst.BaseExpression):
        return False
    return isinstance(node, cst.Return) or any(map(returns, node.children))


def jumps(node: cst.CSTNode) -> bool:
    """Whether the statement may leave the body of the loop that it is in."""
    if isinstance(node, cst.For | cst.While | cst.FunctionDef | cst.BaseExpression):
        return returns(node)
    return isinstance(node, cst.Break | cst.Continue | cst.Return) or any(map(jumps, node.children))


def raises(body: Sequence[Any]) -> bool:
    """Whether a block ends by raising an error."""
    return bool(body) and isinstance(simple(body[-1]), cst.Raise)


def outline(node: Any) -> Any:
    """What is equal for two ways to write the same variables, such as `a, b` and `[a, b]`."""
    parts = items(node)
    return "".join(code(node).split()) if parts is None else tuple(map(outline, parts))


def as_tuple(values: Sequence[Any], is_bare: bool) -> cst.Tuple:
    """A tuple of expressions. A bare one has no parentheses, if it can do without."""
    node = cst.Tuple([cst.Element(value) for value in values])
    is_bare = is_bare and len(values) > 1 and "\n" not in code(node)
    return node.with_changes(lpar=[], rpar=[]) if is_bare else node


def in_brackets(value: Any) -> Any:
    """The expression as it can be written in a list of arguments."""
    return cst.List(value.elements) if isinstance(value, cst.Tuple) else value


def items(node: cst.CSTNode | None) -> list[cst.BaseExpression] | None:
    """The members of a list or tuple display; None for anything else."""
    if isinstance(node, cst.List | cst.Tuple) and not m.findall(node, m.StarredElement()):
        return [element.value for element in node.elements]
    return None


def body_of(node: Any) -> list[Any]:
    """The statements of a block, one to a line."""
    block = node.body
    lines: Sequence[Any] = block.body if isinstance(block, cst.IndentedBlock) else [block]
    statements = []
    for line in lines:
        if isinstance(line, cst.SimpleStatementSuite) or (simple(line) and len(line.body) > 1):
            parts = [part.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for part in line.body]
            first, *rest = (cst.SimpleStatementLine([part]) for part in parts)
            statements += [keep_comments(first, line), *rest]
        else:
            statements.append(line)
    return statements


def with_body(node: Any, statements: Sequence[Any]) -> Any:
    statements = statements or [cst.parse_statement("pass")]
    block = node.body if isinstance(node.body, cst.IndentedBlock) else cst.IndentedBlock([])
    return node.with_changes(body=block.with_changes(body=statements))


def branches(node: cst.If) -> list[Any]:
    """An `if`, and the `elif`s and the `else` that follow it."""
    chain: list[Any] = [node]
    while getattr(chain[-1], "orelse", None):
        chain.append(chain[-1].orelse)
    return chain


def branch_bodies(node: cst.If) -> list[list[Any]]:
    """The statements of each of the `branches`."""
    return [body_of(branch) for branch in branches(node)]


def with_branches(node: cst.If, bodies: Sequence[Sequence[Any]]) -> cst.If:
    """The `if` with other statements in its branches."""
    rebuilt = None
    for branch, body in reversed(list(zip(branches(node), bodies, strict=True))):
        if body or rebuilt or branch is node:
            branch = with_body(branch, body)
            rebuilt = branch.with_changes(orelse=rebuilt) if isinstance(branch, cst.If) else branch
    return cast(cst.If, rebuilt)


def assign(target: Any, value: cst.BaseExpression) -> cst.SimpleStatementLine:
    """The statement `target = value`."""
    return cst.SimpleStatementLine([cst.Assign([cst.AssignTarget(target)], value)])


def assign_call(target: str, function: str, arguments: Sequence[str]) -> Any:
    """The statement `target = function(arguments)`, wrapped if it is long."""
    return _call_statement(f"{target} = {function}", arguments)


def return_call(function: str, arguments: Sequence[str]) -> Any:
    """The statement `return function(arguments)`, wrapped if it is long."""
    return _call_statement(f"return {function}", arguments)


def _call_statement(start: str, arguments: Sequence[str]) -> Any:
    return cst.parse_statement(f"{start}({wrapped(arguments, len(start) + 2)})")


def wrapped(parts: Sequence[str], beside: int) -> str:
    """What goes between two brackets, on a line that has `beside` other characters."""
    inside = ", ".join(parts)
    if len(inside) + beside + 4 <= _LINE_LENGTH and "\n" not in inside:
        return inside
    is_short = len(parts) == 1 or (len(inside) + 8 <= _LINE_LENGTH and "\n" not in inside)
    lines = [inside] if is_short else [f"{part}," for part in parts]
    return "".join(f"\n    {line}" for line in lines) + "\n"


def comment(text: str) -> cst.EmptyLine:
    return cst.EmptyLine(comment=cst.Comment(f"# {text}".rstrip()))


def comments_of(node: Any, but_not_in: cst.CSTNode | None = None) -> list[cst.EmptyLine]:
    """The lines above a statement, followed by the comments inside it."""
    kept = {code(c) for c in m.findall(but_not_in, m.Comment())} if but_not_in else set()
    above = list(getattr(node, "leading_lines", ()))
    bare = node.with_changes(leading_lines=[]) if above else node
    inside = [cast(cst.Comment, c) for c in m.findall(bare, m.Comment()) if code(c) not in kept]
    return above + [cst.EmptyLine(comment=c) for c in inside]


def keep_comments(new: Any, old: Any) -> Any:
    """`new`, under the comments of the statement that it replaces."""
    return under(comments_of(old, but_not_in=new), new)


def under(lines: Sequence[cst.EmptyLine], node: Any) -> Any:
    """The statement with more lines above it, but never two blank ones in a row."""
    if not lines:
        return node
    merged: list[cst.EmptyLine] = []
    for line in [*lines, *node.leading_lines]:
        if line.comment or not merged or merged[-1].comment:
            merged.append(line if line.comment else BLANK)
    return node.with_changes(leading_lines=merged)
