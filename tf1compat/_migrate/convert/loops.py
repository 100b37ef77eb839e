"""Loops that build the sources of a `batch_join`, or several readers for one queue."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Role
from tf1compat._migrate.convert.flatten import APPEND, joined_lists
from tf1compat._migrate.convert.flow import reads_before_writes
from tf1compat._migrate.convert.syntax import BLANK, Statement, code
from tf1compat._migrate.convert.writer import Writer


@dataclasses.dataclass(frozen=True)
class Loop:
    """`for ...: body; collection.append(item)`. A loop that fills a queue has no collection."""

    statement: Statement
    body: Sequence[Statement]
    collection: str = ""
    item: Any = None

    @classmethod
    def of(cls, writer: Writer, statement: Statement, body: Sequence[Statement]) -> Loop:
        """Reads a loop with these statements, or refuses it."""
        *rest, last = body
        fills = any(writer.calls.role(s.value) is Role.ENQUEUE for s in body)
        loop = cls(statement, body)
        if m.matches(last.simple, APPEND):
            collection, item = code(last.value.func.value), last.value.args[0].value
            loop = cls(statement, rest) if fills else cls(statement, rest, collection, item)
        binds = {name for s in loop.body for name in s.flow.binds}
        carried = reads_before_writes(s.flow for s in body) & binds | writer.live() & binds
        jumps = any(syntax.jumps(s.node) for s in body)
        if carried or jumps or statement.node.orelse or not (fills or loop.collection):
            reason = "a queue is used in a loop that does not just list the sources of one batch"
            first = next((s for s in body if writer.calls.among(s.node)), statement)
            writer.refuse(first.line, reason)
        return loop

    @property
    def reads(self) -> set[str]:
        """What the body and the item take from outside."""
        item = [syntax.flow_of(self.item)] if self.collection else []
        return reads_before_writes([*(statement.flow for statement in self.body), *item])


def lists_sources(writer: Writer, loop: Statement) -> bool:
    """Whether a loop makes queue calls, or fills the list that a join is given."""
    joined = joined_lists(writer.calls, writer.todo)
    return bool(writer.calls.among(loop.node) or loop.flow.mutates & joined)


def merge(writer: Writer, loop: Loop) -> list[Statement]:
    """The body once, for copies that shared a queue: each row went to just one of them.

    Their readers interleave. Where their preprocessing differs, each row picks one at random.
    """
    calls, node, line = writer.calls, loop.statement.node, loop.statement.line
    variables = syntax.flow_of(syntax.assign(node.target, node.iter)).binds
    sources = [
        i for i, s in enumerate(loop.body) if calls.role(s.value) not in (None, Role.ENQUEUE)
    ]
    cut = sources[-1] + 1 if sources else 0
    head, tail = list(loop.body[:cut]), list(loop.body[cut:])
    for statement in head:
        if statement.flow.reads & variables or calls.among(statement.node, Role.PRODUCER):
            writer.refuse(statement.line, "the loop reads one queue in a different way each time")
    own = {name for statement in head for name in statement.flow.binds}
    head = [
        dataclasses.replace(s, copies=_count(node.iter)) if _has_own_reader(writer, s, own) else s
        for s in head
    ]
    item = loop.item
    if dataclasses.replace(loop, body=tail).reads & variables:
        if not loop.collection:
            writer.refuse(line, "the loop fills one queue in a different way each time")
        tail, item = _choosing(writer, loop, tail)
    if loop.collection:
        writer.joined[loop.collection] = item
        writer.opaque.add(loop.collection)
    return [*head, *tail]


def _has_own_reader(writer: Writer, statement: Statement, own: set[str]) -> bool:
    role = writer.calls.role(statement.value)
    return role is Role.HELPER or (role is Role.READ and code(statement.value.func.value) in own)


def _count(iterable: Any) -> str:
    if m.matches(iterable, m.Call(m.Name("range") | m.Name("xrange"), [m.Arg(star="")])):
        return code(iterable.args[0].value)
    return f"len(list({code(iterable)}))"


def _choosing(writer: Writer, loop: Loop, tail: list[Statement]) -> tuple[list[Statement], Any]:
    """Statements that run `tail` for one value of the loop's variable, and the row they give."""
    node, source, tf = loop.statement.node, writer.source, writer.source.tf
    if not isinstance(node.target, cst.Name):
        writer.refuse(loop.statement.line, "the loop has several variables, and shares one queue")
    variable, row = node.target.value, writer.forms.as_row(loop.item)
    binds = {name for statement in tail for name in statement.flow.binds}
    rebound = sorted(reads_before_writes(statement.flow for statement in tail) & binds)
    function, branches, choice = map(source.fresh_name, ("branch", "branches", "choice"))
    signature = ", ".join([variable, *(f"{name}={name}" for name in rebound)])
    body = [*(statement.node for statement in tail), cst.SimpleStatementLine([cst.Return(row)])]
    definition = syntax.with_body(cst.parse_statement(f"def {function}({signature}): pass"), body)

    is_named = all(isinstance(part, cst.Name) for part in syntax.items(row) or [row])
    item = loop.item if is_named else cst.Name(source.fresh_name("example"))
    partial = f"lambda {variable}={variable}: {function}({variable})"
    listed = syntax.wrapped([f"{partial} for {variable} in {code(node.iter)}"], 24)
    note = syntax.comment("Each row went to one of these, whichever was free.")
    nodes = [
        syntax.under([BLANK], definition),
        syntax.under([note], cst.parse_statement(f"{branches} = [{listed}]")),
        syntax.assign_call(
            choice, f"{tf}.random.uniform", ["[]", f"maxval=len({branches})", f"dtype={tf}.int32"]
        ),
        syntax.assign_call(
            code(row if is_named else item), f"{tf}.switch_case", [choice, branches]
        ),
    ]
    return [Statement(node, loop.statement.line) for node in nodes], item
