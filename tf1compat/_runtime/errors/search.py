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

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.backends.replay import Replay
from tf1compat._compiler.plan import Plan
from tf1compat._runtime.errors import messages
from tf1compat._runtime.executor import Executor
from tf1compat._runtime.files import FileReader

_SEARCH_SECONDS = 5.0
OpError: TypeAlias = tf.errors.OpError


def explain(error: OpError, pipeline: Plan, executor: Executor) -> OpError:
    """The error in the user's terms. `pipeline` is the plan before any pass."""
    # Whatever goes wrong in the search must not hide the error itself.
    with contextlib.suppress(Exception):
        if found := next(_Search(error, executor).findings(pipeline), None):
            return found
    maps = (stage for stage in plan.walk(pipeline) if isinstance(stage, plan.Map))
    op = messages.failing_op(error, pipeline.origin.graph)
    return messages.reworded(error, op or next(maps, pipeline).origin)


class _Search:
    def __init__(self, error: OpError, executor: Executor) -> None:
        self._type, self._executor = type(error), executor
        self._deadline = time.monotonic() + _SEARCH_SECONDS

    def findings(self, pipeline: Plan) -> Iterator[OpError]:
        """Errors of the same type that the input gives when it is read again."""
        if self._type is tf.errors.FailedPreconditionError:
            return  # Something is uninitialised; no record is to blame.
        stages = list(plan.walk(pipeline))
        for stage in stages if self._type is not tf.errors.InvalidArgumentError else ():
            if isinstance(stage, plan.Read):
                yield from self._in_files(stage)
        tried: set[Plan] = set()
        for stage in stages:
            if (
                isinstance(stage, plan.Map)
                and stage not in tried
                and (chain := analysis.chain(stage))
            ):
                maps, source = chain
                tried.update(maps)
                replay = Replay(maps, self._type, self._executor)
                if isinstance(source, plan.Read):
                    yield from self._in_records(source, replay)
                else:
                    yield from self._in_list(source, maps[0], replay)

    def _in_time(self, items: Iterable[Any]) -> Iterator[Any]:
        return itertools.takewhile(lambda _: time.monotonic() < self._deadline, items)

    def _latest(self, stage: Plan) -> list[Any]:
        return list(dict.fromkeys(self._executor.recent_inputs(stage.origin)[1]))

    def _in_files(self, read: plan.Read) -> Iterator[OpError]:
        files = FileReader(read.reader)
        for name in self._in_time(self._latest(read)):
            records = 0
            try:
                for keys, _ in self._in_time(files.chunks(name)):
                    records += len(keys)
            except OpError as error:
                if isinstance(error, self._type):
                    yield messages.of_file(error, read.origin, read.reader, name, records)

    def _in_records(self, read: plan.Read, replay: Replay) -> Iterator[OpError]:
        files = FileReader(read.reader)
        for name in self._latest(read):
            with contextlib.suppress(OpError):
                for chunk in self._in_time(files.chunks(name)):
                    for key, record in self._in_time(replay.suspects(*chunk)):
                        row = [[key], [record]] if read.up_to else [key, record]
                        if failure := replay.failure(row):
                            yield messages.of_record(*failure, read.reader, key, record)

    def _in_list(self, source: plan.Epochs, first: plan.Map, replay: Replay) -> Iterator[OpError]:
        for value in self._in_time(itertools.chain(self._latest(first), replay.listed(source))):
            if failure := replay.failure([value]):
                files = " or ".join(map(messages.shown, replay.files_read([value])))
                item = messages.shown(value) if isinstance(value, bytes) else value
                yield messages.reworded(*failure, f"file {files}" if files else f"item {item}")
