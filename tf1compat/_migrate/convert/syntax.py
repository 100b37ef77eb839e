"""Small tools for reading and writing libcst trees."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, cast

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert.flow import Flow

BLANK = cst.EmptyLine(indent=False)
_LINE_LENGTH = 88


@dataclasses.dataclass(frozen=True)
class Statement:
    """A statement of the function, and the line of the file that it came from."""

    node: Any
    line: int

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
        return Statement(node, self.line)

    def under(self, lines: Sequence[cst.EmptyLine]) -> Statement:
        """The statement with more comments or blank lines above it."""
        return self.with_node(under(lines, self.node))


def simple(node: cst.CSTNode) -> Any:
    """The first small statement of a line; None for any other node."""
    return node.body[0] if isinstance(node, cst.SimpleStatementLine) else None


def code(node: cst.CSTNode) -> str:
    """The node as source text."""
    return cst.Module([]).code_for_node(node)


def flow_of(node: cst.CSTNode) -> Flow:
    return Flow.of(f"({code(node)})" if isinstance(node, cst.BaseExpression) else code(node))


def calls_in(node: cst.CSTNode) -> list[cst.Call]:
    return cast(list[cst.Call], m.findall(node, m.Call()))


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
        if body or isinstance(branch, cst.If):
            branch = with_body(branch, body)
            rebuilt = branch.with_changes(orelse=rebuilt) if isinstance(branch, cst.If) else branch
    return cast(cst.If, rebuilt)


def assign(target: Any, value: cst.BaseExpression) -> cst.SimpleStatementLine:
    """The statement `target = value`."""
    return cst.SimpleStatementLine([cst.Assign([cst.AssignTarget(target)], value)])


def assign_call(target: str, function: str, arguments: Sequence[str]) -> Any:
    """The statement `target = function(arguments)`, wrapped if it is long."""
    inside = ", ".join(arguments)
    if len(f"    {target} = {function}({inside})") > _LINE_LENGTH or "\n" in inside:
        is_short = len(inside) + 8 <= _LINE_LENGTH and "\n" not in inside
        lines = [inside] if is_short else [f"{argument}," for argument in arguments]
        inside = "".join(f"\n    {line}" for line in lines) + "\n"
    return cst.parse_statement(f"{target} = {function}({inside})")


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
