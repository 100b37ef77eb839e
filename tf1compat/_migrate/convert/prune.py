"""Removes the statements that only served queues and summaries, and keeps their comments."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls, Role
from tf1compat._migrate.convert.flow import is_attribute
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code

_NOTES = {
    r"tensorflow\.(summary\.\w+|\w+_summary)": (
        "tf.data does not collect summaries. Write this one in the training loop:"
    ),
    r"tensorflow\.add_to_collections?": "A dataset has no graph collections:",
}
_SHAPE = m.Attribute(attr=m.Name("shape") | m.Name("get_shape"))


def prune(
    source: Source, calls: Calls, statements: Sequence[Statement], is_fed: bool
) -> list[Statement]:
    """The statements without runners, summaries, and the queue arguments that tf.data infers."""
    kept = _drop_passes([s.with_node(without_summaries(source, s.node)) for s in statements])
    if not is_fed:
        _check_runners(source, calls, kept)
    unused: set[str] = set()
    for index, statement in enumerate(kept):
        if calls.among(statement.node, Role.QUEUE):
            trimmer = _ArgumentTrimmer(calls, statements, statement.line, unused)
            kept[index] = statement.with_node(statement.node.visit(trimmer))
    return without_runners(calls, kept, unused=unused)


def without_runners(
    calls: Calls,
    statements: Sequence[Statement],
    keep: Collection[str] = (),
    unused: Collection[str] = (),
) -> list[Statement]:
    """A block without its runners, and without the assignments that only they needed.

    `keep` is read after the block. `unused` was read by other code that has been removed.
    """
    kept, unused, read_later = list(statements), set(unused), set(keep)
    # Backwards, so that what fed only a removed statement goes too.
    for index, statement in reversed(list(enumerate(kept))):
        role = calls.role(statement.value)
        binds = {name for name in statement.flow.binds if not is_attribute(name)}
        is_unused = statement.target and binds and statement.flow.binds <= unused - read_later
        if role is Role.RUNNER or (is_unused and not role):
            unused |= statement.flow.reads
            kept[index] = _only_comments(statement)
        else:
            read_later = (read_later - statement.flow.replaces) | statement.flow.reads
    return _drop_passes(kept)


def without_summaries(source: Source, node: Any) -> Any:
    """The code with each TF1 summary as a comment: nothing collects one from a dataset."""

    def replace(line: Any) -> Any:
        call = getattr(syntax.simple(line), "value", None)
        if not (isinstance(syntax.simple(line), cst.Expr) and isinstance(call, cst.Call)):
            return line
        name = source.full_name(call.func)
        note = next((note for pattern, note in _NOTES.items() if re.fullmatch(pattern, name)), None)
        if note is None:
            return line
        text = code(line.with_changes(leading_lines=[])).splitlines()
        return _pass_under([*line.leading_lines, *map(syntax.comment, [note, *text])])

    return syntax.substitute(node, replace)


def _check_runners(source: Source, calls: Calls, statements: Sequence[Statement]) -> None:
    enqueues, runs, adds = [], set(), 0
    for statement in statements:
        for call in calls.among(statement.node):
            if calls.role(call) is Role.ENQUEUE:
                enqueues.append((code(call.func.value), statement.line))  # type: ignore[attr-defined]
            elif calls.name(call) == "add_queue_runner":
                adds += 1
            elif calls.name(call) == "QueueRunner" and call.args:
                runs.add(code(call.args[0].value))
    for queue, line in enqueues:
        if queue not in runs or adds < len(runs):
            source.refuse(line, f"the function adds no QueueRunner that fills '{queue}'")


def _only_comments(statement: Statement) -> Statement:
    lines = syntax.comments_of(statement.node)
    return statement.with_node(_pass_under(lines if any(line.comment for line in lines) else []))


def _pass_under(lines: Sequence[cst.EmptyLine]) -> cst.SimpleStatementLine:
    return cst.SimpleStatementLine([cst.Pass()], leading_lines=lines)


def _drop_passes(statements: Sequence[Statement]) -> list[Statement]:
    """Drops each `pass`, and moves its comments to the next statement."""
    result, lines = [], []
    for statement in statements:
        if isinstance(statement.simple, cst.Pass):
            lines += statement.node.leading_lines
        else:
            result.append(statement.under(lines))
            lines = []
    return result


class _ArgumentTrimmer(cst.CSTTransformer):
    """Removes a queue's `dtypes`, and its `shapes` and `names` where they copy the tensors' own."""

    def __init__(
        self, calls: Calls, statements: Sequence[Statement], line: int, unused: set[str]
    ) -> None:
        self._calls, self._line, self._unused = calls, line, unused
        self._values = {code(s.target): s.value for s in statements if s.target}

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        if self._calls.role(updated_node) is not Role.QUEUE:
            return updated_node
        arguments = self._calls.arguments(updated_node, self._line)
        unneeded = ["dtypes"]
        shapes = arguments["shapes"].value if "shapes" in arguments else cst.Name("None")
        shapes = self._values.get(code(shapes), shapes)
        if code(shapes) == "None" or m.findall(shapes, _SHAPE):
            unneeded += ["shapes", "names"]
        for name in unneeded:
            if name in arguments:
                self._unused |= syntax.flow_of(arguments.pop(name).value).reads
        args = [cst.Arg(arg.value, cst.Name(name)) for name, arg in arguments.items()]
        return updated_node.with_changes(args=args)
