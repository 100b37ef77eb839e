"""Gathers the lines between one queue and the next into a function for `Dataset.map`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.flow import Flow, reads_before_writes
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import BLANK, Statement, code

# These must be made once, and not while a map function is traced.
_RESOURCE = re.compile(r"\w*(Table|table_from_\w+|Initializer)|Variable|get_variable")


@dataclasses.dataclass(frozen=True)
class Feed:
    """A dataset, whose element the old code assigned to `target`."""

    dataset: str
    target: cst.BaseExpression
    form: Form
    line: int

    @property
    def flow(self) -> Flow:
        """The variables that the assignment writes."""
        return syntax.flow_of(syntax.assign(self.target, cst.Name("_")))


class Stages:
    """Writes the new body. A statement is pending until it is placed in or before a map function.

    Attributes:
        body: The finished statements.
        rows: The variables whose values differ from row to row in the open stage.
        feeds: Where the open stage gets its rows.
    """

    def __init__(self, source: Source, calls: Calls, tf: str) -> None:
        self._source, self._calls, self._tf = source, calls, tf
        self.body: list[Any] = []
        self.rows: set[str] = set()
        self.feeds: list[Feed] = []
        self._pending: list[Statement | Feed] = []
        self._per_row: set[Statement] = set()
        self._outer = syntax.parameters(source.function)
        self._closed_rows: set[str] = set()
        self._count = 0

    def is_per_row(self, statement: Statement) -> bool:
        """Whether the statement has to run once for each row."""
        return bool(statement.flow.reads & self.rows) or self._calls.is_random(statement.node)

    def add(self, statement: Statement) -> None:
        """Adds a statement that has no queue call."""
        self.check_reads(statement.flow.reads, statement.line)
        self._closed_rows -= statement.flow.binds
        if self.is_per_row(statement):
            self._per_row.add(statement)
            self.rows |= self._writes(statement)
        elif self._pending:
            self.rows -= statement.flow.replaces
        else:
            return self._emit(statement)
        self._pending.append(statement)

    def add_outside(self, statement: Statement) -> None:
        """Adds a statement that builds datasets, and so runs only once."""
        self.check_reads(statement.flow.reads, statement.line)
        if self._calls.is_random(statement.node) or statement.flow.reads & self.rows:
            self._source.refuse(statement.line, "a queue is set up with a random or per-row tensor")
        self._hoist(statement.flow.reads)
        self._check_order(statement, self._pending)
        self._emit(statement)

    def open(self, feed: Feed) -> None:
        """Starts a stage, or adds one more input to the open one."""
        self.feeds.append(feed)
        self._pending.append(feed)
        self.rows |= feed.flow.binds | feed.flow.mutates
        self._closed_rows -= feed.flow.binds

    def close(
        self, result: cst.BaseExpression, line: int, later: Collection[str], dataset: str
    ) -> str:
        """Ends the stage, and returns code for a dataset of `result`, held in `dataset` if need be.

        `later` holds the variables that the rest of the function reads.
        """
        ending = Statement(cst.SimpleStatementLine([cst.Return(result)]), line)
        self.check_reads(ending.flow.reads, line)
        self._check_feeds(ending)
        self._hoist(set(later) - self.rows, and_setup=True)
        source = self.feeds[0].dataset
        if len(self.feeds) > 1:
            source = f"{self._tf}.data.Dataset.zip(({', '.join(f.dataset for f in self.feeds)}))"
        if len(self._pending) > 1 or not _passes_through(self.feeds[0], result):
            self._map(source, ending, dataset)
            source = dataset
        self._closed_rows |= self.rows
        self.rows, self.feeds, self._pending = set(), [], []
        return source

    def _map(self, source: str, ending: Statement, dataset: str) -> None:
        parameters, statements = self._signature()
        statements.append(ending)
        # Assigning to an outer variable makes it local, so its value has to be passed in.
        binds = {name for statement in statements for name in statement.flow.binds}
        captured = reads_before_writes(s.flow for s in statements) & binds & self._outer
        parameters += [f"{n}={n}" for n in sorted(captured - {p.lstrip("*") for p in parameters})]

        name = self._source.fresh_name("postprocess" if self._count else "preprocess")
        self._count += 1
        nodes = [statement.node for statement in statements]
        comments = [line for line in nodes[0].leading_lines if line.comment]
        nodes[0] = nodes[0].with_changes(leading_lines=comments)
        function = cst.parse_statement(f"def {name}({', '.join(parameters)}): pass")
        function = syntax.with_body(function, nodes)
        arguments = [name]
        if not self._calls.needs_order(function):
            arguments.append(f"num_parallel_calls={self._tf}.data.AUTOTUNE")
        mapping = syntax.assign_call(dataset, f"{source}.map", arguments)
        self.body += [syntax.under([BLANK], function), syntax.under([BLANK], mapping)]

    def _signature(self) -> tuple[list[str], list[Statement]]:
        """The parameters, which have the user's names where possible, and the statements."""
        parameters: list[str] = []
        statements: list[Statement] = []
        is_alone = len(self.feeds) == 1
        changed = {n for s in self._statements() for n in s.flow.mutates}
        for item in self._pending:
            if isinstance(item, Statement):
                statements.append(item)
                continue
            taken = {*parameters, *(n for s in statements for n in s.flow.binds | s.flow.reads)}
            own = _own_parameters(item, is_alone, changed)
            if own and not taken & {name.lstrip("*") for name in own}:
                parameters += own
                continue
            row = self._source.fresh_name("row")
            is_starred = is_alone and item.form is not Form.ONE
            parameters.append(f"*{row}" if is_starred else row)
            value = f"list({row})" if is_starred else row
            if is_starred and item.form is Form.UNKNOWN and syntax.items(item.target) is None:
                value += f" if len({row}) > 1 else {row}[0]"
            node = syntax.assign(item.target, cst.parse_expression(value))
            statements.append(Statement(node, item.line))
        return parameters, statements

    def _statements(self) -> list[Statement]:
        return [item for item in self._pending if isinstance(item, Statement)]

    def _hoist(self, needed: Collection[str], and_setup: bool = False) -> None:
        """Emits the pending statements that compute `needed`, and optionally the one-time setup."""
        needed = set(needed)
        moving: list[Statement] = []
        for statement in reversed(self._statements()):
            is_needed = bool(self._writes(statement) & needed)
            if statement in self._per_row:
                if is_needed:
                    name = min(self._writes(statement) & needed)
                    self._source.refuse(statement.line, f"'{name}' is per row, but used for all")
            elif is_needed or (and_setup and self._belongs_outside(statement)):
                moving.insert(0, statement)
                needed = (needed - statement.flow.replaces) | statement.flow.reads
        for statement in moving:
            index = self._pending.index(statement)
            self._check_order(statement, self._pending[:index])
            del self._pending[index]
            self._emit(statement)

    def _belongs_outside(self, statement: Statement) -> bool:
        makes = (self._calls.name(call) for call in syntax.calls_in(statement.node))
        return not self._writes(statement) or any(map(_RESOURCE.fullmatch, makes))

    def _writes(self, statement: Statement) -> set[str]:
        return {*statement.flow.binds, *(statement.flow.mutates - self._source.imports.keys())}

    def _emit(self, statement: Statement) -> None:
        self._outer |= statement.flow.binds
        self.body.append(statement.node)

    def _check_order(self, statement: Statement, skipped: Sequence[Statement | Feed]) -> None:
        earlier = [item for item in skipped if isinstance(item, Statement)]
        for name in sorted(statement.flow.binds & reads_before_writes(s.flow for s in earlier)):
            reason = f"'{name}' changes here, after preprocessing has used it. Give it a new name"
            self._source.refuse(statement.line, reason)

    def check_reads(self, names: Collection[str], line: int) -> None:
        """Refuses a use of a tensor from a stage that has been closed."""
        for name in sorted(self._closed_rows.intersection(names)):
            reason = f"'{name}' comes from before a queue, where each use takes a row of its own"
            self._source.refuse(line, reason)

    def _check_feeds(self, ending: Statement) -> None:
        if not self.feeds:
            self._source.refuse(ending.line, "these tensors come from no producer, reader or queue")
        needed = set(ending.flow.reads)
        for item in reversed(self._pending):
            if isinstance(item, Feed):
                if not needed & (item.flow.binds | item.flow.mutates):
                    reason = "this starts a second pipeline. Give each a function of its own"
                    self._source.refuse(item.line, reason)
                needed -= item.flow.binds
            elif self._writes(item) & needed:
                needed |= item.flow.reads


def _own_parameters(feed: Feed, is_alone: bool, changed: Collection[str]) -> list[str]:
    """The target's names as parameters, if `Dataset.map` would bind them the same way."""
    if isinstance(feed.target, cst.Name):
        name = feed.target.value
        if feed.form is Form.ONE:
            return [name]
        if feed.form is Form.UNKNOWN or name in changed:
            return []
        return [f"*{name}" if is_alone else name]
    parts = syntax.items(feed.target) or []
    names = [part.value for part in parts if isinstance(part, cst.Name)]
    return names if is_alone and len(set(names)) == len(parts) and feed.form is not Form.ONE else []


def _passes_through(feed: Feed, result: cst.BaseExpression) -> bool:
    def outline(node: cst.BaseExpression) -> Any:
        parts = syntax.items(node)
        return code(node) if parts is None else list(map(outline, parts))

    return outline(feed.target) == outline(result)
