"""A pipeline's preprocessing, run on one input at a time to see where it fails."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._runtime.errors import messages
from tf1compat._runtime.executor import Executor, private_session
from tf1compat._tf import sessions

# These take any number of lines at once, which makes the search of a large file quick.
_PARSERS = ("DecodeCSV", "StringToNumber")
_RUN = 1000

Row = Sequence[Any]


class Replay:
    """Runs `maps` one after the other, looking for an error of the type `sought`.

    A row may have components in front of those that the first map takes, such as a key.
    """

    def __init__(self, maps: Sequence[plan.Map], sought: type, executor: Executor) -> None:
        self._constant = executor.fixed_value
        self._script, self._sought = maps[0].origin.graph, sought
        with tf.Graph().as_default() as graph:
            self._inputs = [tf.compat.v1.placeholder(t.dtype) for t in maps[0].function.inputs]
            self._results = self._inputs
            for stage in maps:
                self._results = stage.function.call(self._results, self._constant)
        self._session = private_session(graph)
        self._paths = [op.inputs[0] for op in graph.get_operations() if op.type == "ReadFile"]
        self._parsers = [op for op in self._inputs[-1].consumers() if op.type in _PARSERS]
        # To blame where the message is cut short, as it is at a zero byte.
        self._likeliest = maps[-1].origin
        with contextlib.suppress(IndexError, KeyError):
            self._likeliest = self._script.get_operation_by_name(self._parsers[0].name)

    def _run(self, row: Row, **wanted: Any) -> list[Any]:
        dtypes = [tensor.dtype.as_numpy_dtype for tensor in self._inputs]
        call = sessions.raw_callable(self._session, feeds=self._inputs, **wanted)
        return call(*map(np.array, row[-len(dtypes) :], dtypes))

    def failure(self, row: Row) -> tuple[tf.errors.OpError, tf.Operation] | None:
        """The error that the row gives, with the script's op that raised it."""
        try:
            self._run(row, targets=[tensor.op for tensor in self._results])
        except tf.errors.OpError as error:
            if isinstance(error, self._sought):
                return error, messages.failing_op(error, self._script) or self._likeliest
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
