"""The back end for tracing an error: preprocessing that runs on one input at a time."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.driver import Output, Outputs
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._tf import session_config, sessions

# These take any number of lines at once, which makes the search of a large file quick.
_PARSERS = ("DecodeCSV", "StringToNumber")
_RUN = 1000

Row = Sequence[Any]


@dataclasses.dataclass(frozen=True)
class ReplayBackend:
    """Builds a `Replay` of each chain of maps that starts at a reader or a producer.

    Attributes:
        queue: The queue whose input failed.
        fixed_value: Gives the value of a large constant of the script, by its name.
        script_config: That of the script's Session.
    """

    queue: tf.Operation
    fixed_value: Callable[[str], np.ndarray]
    script_config: tf.compat.v1.ConfigProto

    def select(self, planner: Planner) -> Outputs:
        return {self.queue: Output(planner.queue(self.queue), may_optimize=False)}

    def build(self, outputs: Outputs) -> Iterator[Replay]:
        """Builds each only when it is asked for, since the search may end at the first."""
        replayed: set[plan.Plan] = set()
        for stage in plan.walk(outputs[self.queue].plan):
            if not isinstance(stage, plan.Map) or stage in replayed:
                continue
            if chain := analysis.replayable_maps(stage):
                replayed.update(chain[0])
                yield Replay(*chain, self)


class Replay:
    """Runs a chain of maps. A row may have extra components in front, such as a key.

    Attributes:
        source: The reader or the producer that the chain starts at.
        first: The first map.
        likeliest: The op to blame if a message is cut short, as it is at a zero byte.
    """

    def __init__(
        self, maps: Sequence[plan.Map], source: plan.Read | plan.Epochs, backend: ReplayBackend
    ) -> None:
        self.source, self.first, self._constant = source, maps[0], backend.fixed_value
        with tf.Graph().as_default() as graph:
            self._inputs = [tf.compat.v1.placeholder(t.dtype) for t in maps[0].function.inputs]
            results = self._inputs
            for stage in maps:
                results = stage.function.call(results, self._constant)
            # An input that is passed on must not be a target: its placeholder would run.
            self._targets = [tf.identity(result).op for result in results]
        self._session = session_config.private_session(graph, backend.script_config)
        self._paths = [op.inputs[0] for op in graph.get_operations() if op.type == "ReadFile"]
        self._parsers = [op for op in self._inputs[-1].consumers() if op.type in _PARSERS]
        self.likeliest = maps[-1].origin
        with contextlib.suppress(IndexError, KeyError):
            self.likeliest = backend.queue.graph.get_operation_by_name(self._parsers[0].name)

    def _run(self, row: Row, **wanted: Any) -> list[Any]:
        dtypes = [tensor.dtype.as_numpy_dtype for tensor in self._inputs]
        call = sessions.raw_callable(self._session, feeds=self._inputs, **wanted)
        return call(*map(np.array, row[-len(dtypes) :], dtypes))

    def error_of(self, row: Row) -> tf.errors.OpError | None:
        """The error that preprocessing raises for the row, if any."""
        try:
            self._run(row, targets=self._targets)
        except tf.errors.OpError as error:
            return error
        return None

    def suspects(self, keys: np.ndarray, records: np.ndarray) -> Iterator[tuple[bytes, bytes]]:
        """The (key, record) pairs worth trying one by one: not long runs of lines that parse."""
        for start in range(0, len(keys), _RUN):
            run = keys[start : start + _RUN], records[start : start + _RUN]
            with contextlib.suppress(tf.errors.OpError):
                if self._parsers and len(run[0]) == _RUN:
                    self._run(run, targets=self._parsers)
                    continue
            yield from zip(*run, strict=True)

    def files_read(self, row: Row) -> list[bytes]:
        """The names of the files that are read for the row."""
        names: list[bytes] = []
        for path in self._paths:
            with contextlib.suppress(tf.errors.OpError):
                names += row if path.op.type == "Placeholder" else self._run(row, fetches=[path])
        return names

    def listed(self, producer: plan.Epochs) -> Iterator[Any]:
        """The rows of a producer's list."""
        with self._session.graph.as_default():
            (rows,) = producer.rows.call([], self._constant)
        yield from sessions.raw_callable(self._session, [rows])()[0]
