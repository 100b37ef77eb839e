"""A Program whose datasets measure themselves while they serve the script's own rows."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.backends.caching import Call, Table, as_text, entry_bytes
from tf1compat._compiler.backends.guards import Variables
from tf1compat._compiler.backends.lowering import Dataset
from tf1compat._compiler.backends.program import Program
from tf1compat._compiler.describe import describe
from tf1compat._compiler.passes.cache import cacheable_parts
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics import timings
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._graph.timestamps import with_durations
from tf1compat._tf import datasets
from tf1compat._tf.session_config import numpy_function
from tf1compat.data._producers import FOREVER

# Measuring these would cost more than they do. Their time counts for the next stage.
_UNMEASURED = plan.Count | plan.Epochs | plan.Unbatch | plan.Zip
_WAITING = plan.Map | plan.Prefetch | plan.Shared | plan.Join
_REPORTS_PER_SECOND = 10
_MOST_FILES_MEASURED = 200
# What the simplifier puts into the name of an op that it has replaced.
_REWRITTEN = re.compile(r"ArithmeticOptimizer/[A-Za-z]+_((Leaf|Internal)_\d+_)?")


class ProfiledProgram(Program):
    """Adds clocks to every stage and op. Nothing runs twice, and no row is taken or changed."""

    def __init__(self, plans: Mapping[tf.Operation, Plan], *args: Any, **kwargs: Any) -> None:
        self._times: dict[Plan, timings.StageTime] = {}
        for queue, root in plans.items():
            for stage in reversed(list(plan.walk(root))):
                if not isinstance(stage, _UNMEASURED) and stage not in self._times:
                    self._times[stage] = self._record(queue, stage)
        super().__init__(plans, *args, **kwargs)

    def _record(self, queue: tf.Operation, stage: Plan) -> timings.StageTime:
        words = describe(stage)
        new = timings.StageTime(
            words["stage"], words["detail"], words["location"], isinstance(stage, _WAITING)
        )
        times = timings.record(ops.display_name(queue), location_of(queue), new)
        times.inputs |= {id(source): source for source in self._measured_inputs(stage)}
        return times

    def _measured_inputs(self, stage: Plan) -> Iterator[timings.StageTime]:
        for child in stage.children:
            yield from (
                [self._times[child]] if child in self._times else self._measured_inputs(child)
            )

    def lower(self, stage: Plan) -> Dataset:
        elements, times = super().lower(stage), self._times.get(stage)
        if times is None:
            return elements

        def note(sums: np.ndarray) -> None:
            times.total += sums.item()

        meter = _Meter(self.variables, 1, note)

        def finish(start: tf.Tensor, element: Any) -> Any:
            end = tf.timestamp()
            meter.add([end - start], start, end)
            return element

        # A zip asks for the time first, and then for the element.
        starts = datasets.map_dataset(Dataset.range(FOREVER), lambda _: tf.timestamp())
        return datasets.map_dataset(Dataset.zip((starts, elements)), finish)

    def caller(self, stage: plan.Map, function: Function) -> Call:
        if stage.cached and any(function is front.key for front in stage.cached.fronts):
            return super().caller(stage, function)
        times = self._times[stage]
        gauges, saved = self._gauges(stage, function)
        watched = [tensor for gauge in gauges for tensor in gauge.tensors]
        wider = dataclasses.replace(function, outputs=(*function.outputs, *watched))
        measured, timed = with_durations(wider) or (wider, [])
        keys = [_key_of(op, stage) for op in timed] or [("all ops", times.location)]
        times.cacheable |= {key for key, op in zip(keys, timed, strict=False) if op in saved}

        def note(sums: np.ndarray, *distinct: np.ndarray) -> None:
            for key, seconds in zip(keys, sums.tolist(), strict=False):
                times.ops[key] += seconds
            for gauge, figures, count in zip(
                gauges, sums[len(keys) :].reshape(-1, 3), distinct, strict=True
            ):
                gauge.note(figures, int(count))

        meter = _Meter(self.variables, len(keys) + 3 * len(gauges), note)
        call = super().caller(stage, measured)

        def measure(arguments: Sequence[tf.Tensor]) -> list[tf.Tensor]:
            with tf.control_dependencies([start := tf.timestamp()]):
                arguments = list(map(tf.identity, arguments))
            results = call(arguments)
            with tf.control_dependencies(results):
                end = tf.timestamp()
            count = len(function.outputs)
            extra = iter(results[count:])
            sizes = [gauge.measure([next(extra) for _ in gauge.tensors]) for gauge in gauges]
            durations = next(extra) if timed else [end - start]
            counts = [gauge.distinct for gauge in gauges]
            meter.add(tf.concat([durations, *sizes], 0), start, end, counts)
            return results[:count]

        return measure

    def _gauges(
        self, stage: plan.Map, function: Function
    ) -> tuple[list[_Gauge], set[tf.Operation]]:
        """What measures the fronts that the function computes, and the ops that a cache saves."""
        fronts: dict[Function, Hashable] = {}
        if not stage.cached and (parts := cacheable_parts(stage, is_reread=False)):
            fronts = {front.function: index for index, front in enumerate(parts.fronts)}
        elif stage.cached and function is not stage.cached.rest:
            fronts = {function: tuple(tensor.name for tensor in function.outputs)}
        sizes = self._times[stage].fronts
        gauges = [_Gauge(stage, front, sizes[key]) for front, key in fronts.items()]
        saved = {op for front in fronts for op in front.ops}
        if stage.cached or any(gauge.headers for gauge in gauges):
            saved |= {op for op in function.ops if op.type == "DecodeAndCropJpeg"}
        return gauges, saved


class _Meter:
    """Sums figures in a variable, and hands the sums to Python now and then."""

    def __init__(self, variables: Variables, length: int, note: Callable[..., None]) -> None:
        self._sums, self._calls = variables.new(tf.zeros([length], tf.float64)), variables.new()
        self._note = note

    def add(
        self,
        figures: Any,
        start: tf.Tensor,
        end: tf.Tensor,
        others: Sequence[Callable[[], tf.Tensor]] = (),
    ) -> None:
        """Builds the ops for one piece of work. `others` build further arguments for Python."""
        handle = self._sums.handle
        with tf.control_dependencies(
            [tf.raw_ops.AssignAddVariableOp(resource=handle, value=figures)]
        ):
            calls = self._calls.count_up_to(FOREVER)

        def report() -> tf.Tensor:
            sums = self._sums.read()
            with tf.control_dependencies([sums]):
                tf.raw_ops.AssignSubVariableOp(resource=handle, value=sums)
            done = numpy_function(self._report, [sums, *(build() for build in others)], tf.bool)
            return tf.reshape(done, [])

        # So a short run reports too, and a long one in proportion to its work.
        has_doubled = tf.equal(tf.bitwise.bitwise_and(calls, calls + 1), 0)
        has_ticked = tf.floor(start * _REPORTS_PER_SECOND) < tf.floor(end * _REPORTS_PER_SECOND)
        datasets.replace_if(has_doubled | has_ticked, tf.constant(False), report)

    def _report(self, *figures: np.ndarray) -> bool:
        self._note(*figures)
        return True


class _Gauge:
    """Measures how much memory the results of a front would take in the cache.

    Attributes:
        headers: The shapes of pictures that are decoded in part, and would be kept whole.
        tensors: What `measure` takes.
    """

    def __init__(self, stage: plan.Map, front: Function, size: timings.FrontSize) -> None:
        self._size, self._seen = size, Table(tf.int64, tf.int64)
        size.listed_rows, size.file_bytes = _epoch_size(stage)
        shapes = [op.outputs[0] for op in front.ops if op.type == "ExtractJpegShape"]
        self.headers = [] if "DecodeAndCropJpeg" in front.kinds else shapes
        values = [t for t in front.outputs if not (self.headers and t.dtype == tf.string)]
        self.tensors = [front.inputs[0], *self.headers, *values]

    def measure(self, tensors: Sequence[tf.Tensor]) -> tf.Tensor:
        """Builds the figures for one row: 1, the bytes of its entry, and those of its key."""
        key, count = as_text(tensors[0]), 1 + len(self.headers)
        self._seen.insert(tf.strings.to_hash_bucket_fast(key, FOREVER), tf.constant(0, tf.int64))
        pixels = [tf.reduce_prod(tf.cast(shape, tf.int64)) for shape in tensors[1:count]]
        total = entry_bytes(key, tensors[count:], *pixels)
        return tf.cast([1, total, tf.cast(tf.strings.length(key), tf.int64)], tf.float64)

    def distinct(self) -> tf.Tensor:
        """Builds the op that counts the different keys so far."""
        return self._seen.size()

    def note(self, figures: np.ndarray, distinct: int) -> None:
        """Adds sums of what `measure` gave."""
        rows, size, key_size = figures.tolist()
        self._size.add(rows, size, key_size, distinct)


def _epoch_size(stage: Plan) -> tuple[int, int]:
    """The length of the list behind the stage, or else the bytes of its files; 0 if not known."""
    for source in plan.walk(stage):
        if isinstance(source, plan.Epochs):
            return source.specs[0].shape.as_list()[0] or 0, 0
        if isinstance(source, plan.Read):
            names = source.expected_files
            sample = names[:: len(names) // _MOST_FILES_MEASURED + 1]
            with contextlib.suppress(OSError, ZeroDivisionError):
                return 0, sum(map(os.path.getsize, sample)) * len(names) // len(sample)
            break
    return 0, 0


def _key_of(op: tf.Operation, stage: plan.Map) -> timings.OpKey:
    """The op's type, and the line of the script's op whose name it has or extends."""
    kind = "cond" if op.type in ops.MERGES else ops.kind(op)
    parts = _REWRITTEN.sub("", op.name).split("/")
    for length in range(len(parts), 0, -1):
        with contextlib.suppress(KeyError, ValueError):
            name = "/".join(parts[:length])
            return kind, location_of(stage.origin.graph.get_operation_by_name(name))
    return kind, location_of(stage.origin)
