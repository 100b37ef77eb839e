"""Gathers the lines between one queue and the next into a function for `Dataset.map`."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.flow import is_attribute, reads_before_writes
from tf1compat._migrate.convert.map_function import Feed, map_function, only_call
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import BLANK, Statement, code

# These must be made once, and not while a map function is traced.
_RESOURCE = re.compile(r"\w*(Table|table_from_\w+|Initializer)|Variable|get_variable")
_NO_FEED = "these tensors come from no producer, reader or queue"
_SECOND_PIPELINE = "this starts a second pipeline. Give each a function of its own"


class Stages:
    """Writes the new body. A statement is pending until it is placed in or before a map function.

    Attributes:
        body: The finished statements.
        rows: The variables whose values differ from row to row in the open stage.
        feeds: Where the open stage gets its rows.
        outer: The variables that exist outside the map functions.
    """

    def __init__(self, source: Source, calls: Calls) -> None:
        self._source, self._calls, self._tf = source, calls, source.tf
        self.body: list[Any] = []
        self.rows: set[str] = set()
        self.feeds: list[Feed] = []
        self._pending: list[Statement | Feed] = []
        self._per_row: set[Statement] = set()
        self.outer = syntax.parameters(source.function)
        self._closed_rows: set[str] = set()
        self._count = 0

    @property
    def has_started(self) -> bool:
        """Whether there have been any rows yet."""
        return bool(self.feeds or self._closed_rows)

    def fork(self) -> Stages:
        """The stages of an inner block, which sees this one's variables but not its rows."""
        inner = Stages(self._source, self._calls)
        inner.outer, inner._closed_rows = set(self.outer), self._closed_rows | self.rows
        return inner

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
        elif any(map(is_attribute, self._writes(statement))):
            self.rows -= statement.flow.replaces
            return self.add_outside(statement)
        elif self._pending:
            self.rows -= statement.flow.replaces
        else:
            return self._emit(statement)
        self._pending.append(statement)

    def add_outside(self, statement: Statement, is_translated: bool = False) -> None:
        """Adds a statement that runs only once. A translated block has its own map functions."""
        if not is_translated:
            if self.is_per_row(statement):
                reason = "a queue is set up with a random or per-row tensor"
                self._source.refuse(statement.line, reason)
            self.prepare(statement)
        self._emit(statement)

    def add_last(self, statement: Statement) -> None:
        """Adds a `return` of something that is a dataset already."""
        for feed in self.feeds:
            self._source.refuse(feed.line, _SECOND_PIPELINE)
        self.flush()
        self.add_outside(statement)

    def prepare(self, statement: Statement) -> None:
        """Places what a statement needs in order to run outside the map function."""
        self.check_reads(statement.flow.reads, statement.line)
        self._hoist(statement.flow.reads)
        self._check_order(statement, self._pending)

    def flush(self) -> None:
        """Places the pending statements of a block that has no rows."""
        for statement in self._statements():
            if statement in self._per_row:
                self._source.refuse(statement.line, "this random tensor goes into no batch here")
            self._emit(statement)
        self._pending = []

    def assign_last(self, target: str, dataset: str) -> None:
        """Puts a dataset in `target`, at once if the last statement has just made it."""
        last, name = (
            Statement(self.body[-1], 0) if self.body else None,
            cst.parse_expression(target),
        )
        if last and last.target and code(last.target) == dataset:
            self.body[-1] = last.node.deep_replace(last.target, name)
        elif target != dataset:
            self.body.append(syntax.assign(name, cst.parse_expression(dataset)))

    def add_return(self, node: Any) -> None:
        """Adds a `return`, which takes in the last statement if that has made its variable."""
        last, value = Statement(self.body[-1] if self.body else node, 0), syntax.simple(node).value
        if isinstance(last.target, cst.Name) and code(last.target) == code(value):
            merged = self.body.pop().with_changes(body=[cst.Return(last.value)])
            notes = [line for line in node.leading_lines if line.comment]
            node = merged.with_changes(leading_lines=[*merged.leading_lines, *notes])
        self.body.append(node)

    def drop_if_unused(self, name: str) -> None:
        """Removes the assignment of a variable that nothing reads any longer."""
        if not any(name in syntax.flow_of(node).reads for node in self.body):
            self.body = [node for node in self.body if syntax.flow_of(node).binds != {name}]

    def open(self, feed: Feed) -> None:
        """Starts a stage, or adds one more input to the open one."""
        self.feeds.append(feed)
        self._pending.append(feed)
        self.rows |= feed.flow.binds | feed.flow.mutates
        self._closed_rows -= feed.flow.binds

    def close(
        self,
        result: Any,
        line: int,
        later: Collection[str],
        dataset: str,
        threads: str | None = None,
    ) -> str:
        """Ends the stage, and returns code for a dataset of `result`, held in `dataset` if need be.

        `later` holds the variables that the rest of the function reads, and `threads` is code for
        the number of threads that ran the stage.
        """
        ending = self._ending(result, line)
        used = self._slice(ending)
        for feed in self.feeds:
            if feed not in used:
                self._source.refuse(feed.line, _SECOND_PIPELINE)
        self._hoist(set(later) - self.rows, and_setup=True)
        source = self._map(self._pending, ending, dataset, threads)
        self._finish()
        return source

    def close_each(self, results: Sequence[Any], line: int, later: Collection[str]) -> list[str]:
        """`close` for several results, each of which has its own feeds."""
        endings = [self._ending(result, line) for result in results]
        self._hoist(set(later) - self.rows, and_setup=True)
        slices = list(map(self._slice, endings))
        for feed in self.feeds:
            if sum(feed in items for items in slices) != 1:
                reason = "these rows do not go to exactly one of the sources that are joined"
                self._source.refuse(feed.line, reason)
        sources = []
        for items, ending in zip(slices, endings, strict=True):
            feeds = [item for item in items if isinstance(item, Feed)]
            if not feeds:
                self._source.refuse(line, _NO_FEED)
            sources.append(self._map(items, ending, feeds[0].dataset, None))
        self._finish()
        return sources

    def _ending(self, result: Any, line: int) -> Statement:
        ending = Statement(cst.SimpleStatementLine([cst.Return(result)]), line)
        self.check_reads(ending.flow.reads, line)
        if not self.feeds:
            self._source.refuse(line, _NO_FEED)
        return ending

    def _finish(self) -> None:
        self._closed_rows |= self.rows
        self.rows, self.feeds, self._pending = set(), [], []

    def _map(
        self,
        items: Sequence[Statement | Feed],
        ending: Statement,
        dataset: str,
        threads: str | None,
    ) -> str:
        """Writes the map function for these items, if they need one. Returns their dataset."""
        feeds = [item for item in items if isinstance(item, Feed)]
        source = feeds[0].dataset
        if len(feeds) > 1:
            source = f"{self._tf}.data.Dataset.zip(({', '.join(f.dataset for f in feeds)}))"
        if len(items) == 1 and syntax.outline(feeds[0].target) == syntax.outline(ending.value):
            return source
        function = map_function(self._source, [*items, ending], self.outer, self.body)
        if (
            len(items) == 1
            and isinstance(ending.value, cst.Dict)
            and not syntax.calls_in(ending.node)
        ):
            names, threads = ["as_dict"], None
        else:
            names = ["postprocess"] if self._count else ["preprocess", "preprocess_row"]
            threads = threads if self._calls.needs_order(function) else f"{self._tf}.data.AUTOTUNE"
        self._count += 1
        name = only_call(function)
        if not name or name.startswith(f"{self._tf}.to_"):  # A cast gets a second argument.
            name = self._source.fresh_name(*names)
            self.body.append(function.with_changes(name=cst.Name(name), leading_lines=[BLANK]))
        arguments = [name] + [f"num_parallel_calls={threads}"] * (threads not in (None, "1"))
        self.body.append(syntax.assign_call(dataset, f"{source}.map", arguments))
        return dataset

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
        self.outer |= statement.flow.binds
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

    def _slice(self, ending: Statement) -> list[Statement | Feed]:
        """The pending items that the result depends on."""
        needed, items = set(ending.flow.reads), []
        for item in reversed(self._pending):
            if needed & (item.flow.binds | item.flow.mutates - self._source.imports.keys()):
                items.append(item)
                is_feed = isinstance(item, Feed)
                needed = needed - item.flow.binds if is_feed else needed | item.flow.reads
        return items[::-1]
