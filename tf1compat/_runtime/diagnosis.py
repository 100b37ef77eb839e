"""Traces a dataset's error to the file and the record that caused it, by reading them again."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow
from tf1compat._compiler import ops, plan
from tf1compat._compiler.function import Function
from tf1compat._compiler.plan import Plan
from tf1compat._runtime import faults
from tf1compat._runtime.files import FileReader
from tf1compat._runtime.host import Host, private_session

_SEARCH_SECONDS = 5.0
OpError = tf.errors.OpError


def explain(error: OpError, pipeline: Plan, host: Host) -> OpError:
    """The error in the user's terms. `pipeline` is the plan before any pass."""
    op = faults.failing_op(error, pipeline.origin.graph)
    search = _Search(error, host)
    # Whatever goes wrong in the search must not hide the error itself.
    with contextlib.suppress(Exception):
        if found := search.in_preprocessing(op, pipeline) or search.in_files(pipeline):
            return found
    return faults.reworded(error, op or pipeline.origin)


class _Search:
    def __init__(self, error: OpError, host: Host) -> None:
        self._error, self._host = error, host
        self._deadline = time.monotonic() + _SEARCH_SECONDS

    def _in_time(self, items: Iterable[Any]) -> Iterator[Any]:
        return itertools.takewhile(lambda _: time.monotonic() < self._deadline, items)

    def _recent_files(self, read: plan.Read) -> list[bytes]:
        return list(dict.fromkeys(self._host.trail(read.origin)[1]))

    def in_files(self, pipeline: Plan) -> OpError | None:
        """Finds a file that its reader cannot read to the end."""
        if isinstance(self._error, tf.errors.InvalidArgumentError):
            return None
        for read in [stage for stage in plan.walk(pipeline) if isinstance(stage, plan.Read)]:
            files = FileReader(read.reader)
            for name in self._in_time(self._recent_files(read)):
                records = 0
                try:
                    for keys, _ in self._in_time(files.chunks(name)):
                        records += len(keys)
                except type(self._error) as error:
                    return faults.of_file(error, read.origin, read.reader, name, records)
        return None

    def in_preprocessing(self, op: tf.Operation | None, pipeline: Plan) -> OpError | None:
        """Finds an input on which the op fails."""
        stages = [stage for stage in plan.walk(pipeline) if isinstance(stage, plan.Map)]
        for stage in stages if op else ():
            assert op is not None
            names = (op.name + "/", op.name)
            suspects = [
                o for o in stage.function.ops if o.name == op.name or o.name.startswith(names[0])
            ]
            if suspects:
                maps, source = _chain(stage)
                trial = _Trial(maps, suspects)
                if isinstance(source, plan.Read):
                    return self._among_records(op, source, trial)
                return self._among_inputs(op, maps[0], trial)
        return None

    def _among_records(self, op: tf.Operation, read: plan.Read, trial: _Trial) -> OpError | None:
        files = FileReader(read.reader)
        for name in self._recent_files(read):
            with contextlib.suppress(OpError):
                for keys, records in self._in_time(files.chunks(name)):
                    if trial.takes_vectors and not trial.fails([keys, records]):
                        continue
                    for pair in self._in_time(zip(keys, records, strict=True)):
                        row = [[part] for part in pair] if read.up_to else list(pair)
                        if error := trial.fails(row):
                            return faults.of_record(error, op, read.reader, *pair)
        return None

    def _among_inputs(self, op: tf.Operation, first: plan.Map, trial: _Trial) -> OpError | None:
        for value in self._in_time(self._host.trail(first.origin)[1]):
            if error := trial.fails([value]):
                files = " or ".join(map(faults.shown, trial.files_read([value])))
                return faults.reworded(error, op, f"file {files}")
        return None


def _chain(last: plan.Map) -> tuple[list[plan.Map], Plan]:
    """The maps that lead to this one, in order, and the stage that they start from."""
    maps, stage = [], last
    while True:
        if isinstance(stage, plan.Map):
            maps.append(stage)
            if "ReadFile" in stage.function.kinds and _is_listed(stage.input):
                break
        passes_rows = isinstance(stage, plan.Map | plan.Shuffle | plan.Prefetch | plan.Shared)
        if not (passes_rows or isinstance(stage, plan.Unbatch)):
            break
        stage = stage.input
    return maps[::-1], stage


def _is_listed(rows: Plan) -> bool:
    return not any(isinstance(stage, plan.Read) for stage in plan.walk(rows))


class _Trial:
    """The preprocessing up to some ops, run on one input at a time."""

    def __init__(self, maps: Sequence[plan.Map], suspects: Sequence[tf.Operation]) -> None:
        last = maps[-1].function
        shortened = Function(last.inputs, last.inputs[:1], tuple(suspects), last.done)
        functions = [*(stage.function for stage in maps[:-1]), shortened]
        if any(
            function.kinds & (ops.PYTHON | ops.SPARSE_MAPS | ops.PRINTS) for function in functions
        ):
            raise ValueError("running it again would have side effects")
        kinds = frozenset().union(*(function.kinds for function in functions))
        # These ops take any number of lines at once, which makes a search of large files quick.
        self.takes_vectors = kinds <= {"DecodeCSV", "StringToNumber", "Const", "Identity"}
        script = maps[0].origin.graph
        with tf.Graph().as_default() as graph:
            self._inputs = [tf.compat.v1.placeholder(t.dtype) for t in functions[0].inputs]
            values = self._inputs
            for function in functions:
                values = function.call(
                    values, lambda name: tf.get_static_value(script.get_tensor_by_name(name))
                )
            self._session = private_session(graph)
        self._run = self._callable(targets=[values[0].op])
        self._reads = [op for op in graph.get_operations() if op.type == "ReadFile"]

    def _callable(self, **wanted: Any) -> Callable[[Sequence[Any]], Any]:
        call = _tensorflow.raw_callable(self._session, feeds=self._inputs, **wanted)
        dtypes = [tensor.dtype.as_numpy_dtype for tensor in self._inputs]
        return lambda row: call(*map(np.array, row[-len(dtypes) :], dtypes))

    def fails(self, row: Sequence[Any]) -> OpError | None:
        """The error that this input gives, if any. Components in front of those used are left out."""
        try:
            self._run(row)
        except OpError as error:
            return error
        return None

    def files_read(self, row: Sequence[Any]) -> list[bytes]:
        """The names of the files that are read for this input."""
        paths = [op.inputs[0] for op in self._reads]
        computed = [path for path in paths if path.op.type != "Placeholder"]
        return self._callable(fetches=computed)(row) if computed else list(row)
