"""Traces a dataset's error to its op, file and record, by reading the latest input again.

A dataset's error says little: rows are shuffled and chunked, and inline functions name no op.
"""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat._compiler import driver, plan, records
from tf1compat._compiler.backends.replay import Replay, ReplayBackend, Row
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._diagnostics.log import quoted
from tf1compat._runtime.errors import messages, parsers
from tf1compat._runtime.executor import Executor

OpError: TypeAlias = tf.errors.OpError


def explain(error: OpError, queue: tf.Operation, planner: Planner, executor: Executor) -> OpError:
    """The error of a queue's dataset, of the same type but in the user's terms."""
    # Whatever goes wrong in the search must not hide the error itself.
    with contextlib.suppress(Exception):
        if found := next(_Search(error, queue, executor).findings(planner), None):
            return found
        op = messages.failing_op(error, queue.graph)
        if op and (found := parsers.find_record(error, op, executor.config)):
            return found
    maps = (s.origin for s in plan.walk(planner.queue(queue)) if isinstance(s, plan.Map))
    return messages.reworded(error, messages.failing_op(error, queue.graph) or next(maps, queue))


class _Search:
    def __init__(self, error: OpError, queue: tf.Operation, executor: Executor) -> None:
        self._type, self._queue, self._executor = type(error), queue, executor
        self._deadline = time.monotonic() + parsers.SEARCH_SECONDS

    def findings(self, planner: Planner) -> Iterator[OpError]:
        """Errors of the same type that the input gives when it is read again."""
        if self._type is tf.errors.FailedPreconditionError:
            return  # Something is uninitialised; no record is to blame.
        if self._type is not tf.errors.InvalidArgumentError:
            for stage in plan.walk(planner.queue(self._queue)):
                if isinstance(stage, plan.Read):
                    yield from self._in_files(stage)
        backend = ReplayBackend(self._queue, self._executor.fixed_value, self._executor.config)
        for replay in driver.compile(planner, backend):
            if isinstance(replay.source, plan.Read):
                yield from self._in_records(replay.source, replay)
            else:
                yield from self._in_list(replay.source, replay)

    def _in_time(self, items: Iterable[Any]) -> Iterator[Any]:
        return itertools.takewhile(lambda _: time.monotonic() < self._deadline, items)

    def _latest(self, stage: plan.Plan) -> list[Any]:
        return list(dict.fromkeys(self._executor.recent_inputs(stage.origin)[1]))

    def _failure(self, replay: Replay, row: Row) -> tuple[OpError, tf.Operation] | None:
        """The error that the row gives, if it is of the right type, and the op that raised it."""
        error = replay.error_of(row)
        if not isinstance(error, self._type):
            return None
        return error, messages.failing_op(error, self._queue.graph) or replay.likeliest

    def _in_files(self, read: plan.Read) -> Iterator[OpError]:
        for name in self._in_time(self._latest(read)):
            count = 0
            try:
                for keys, _ in self._in_time(records.read_with_keys(read.reader, name)):
                    count += len(keys)
            except (OpError, records.ShorterThanHeader) as error:
                if isinstance(error, self._type):
                    yield messages.of_file(error, read.origin, read.reader, name, count)

    def _in_records(self, read: plan.Read, replay: Replay) -> Iterator[OpError]:
        for name in self._latest(read):
            with contextlib.suppress(OpError, records.ShorterThanHeader):
                for chunk in self._in_time(records.read_with_keys(read.reader, name)):
                    for key, record in self._in_time(replay.suspects(*chunk)):
                        row = [[key], [record]] if read.up_to else [key, record]
                        if failure := self._failure(replay, row):
                            yield messages.of_record(*failure, read.reader, key, record)

    def _in_list(self, source: plan.Epochs, replay: Replay) -> Iterator[OpError]:
        values = itertools.chain(self._latest(replay.first), replay.listed(source))
        for value in self._in_time(values):
            if failure := self._failure(replay, [value]):
                files = " or ".join(map(quoted, replay.files_read([value])))
                item = quoted(value) if isinstance(value, bytes) else value
                yield messages.reworded(*failure, f"file {files}" if files else f"item {item}")
