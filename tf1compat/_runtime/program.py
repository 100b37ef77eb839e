"""Datasets as a graph, with the ops that start, pull, stop and observe them."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow
from tf1compat._compiler import ops, plan
from tf1compat._compiler.lower import Dataset, Lowering, cores
from tf1compat._compiler.plan import Plan
from tf1compat._hidden_ops import hidden_ops
from tf1compat.data._producers import FOREVER

_SESSION_STATE = ops.VARIABLES | ops.VARIABLE_READS | ops.TABLE_READS | ops.SPARSE_MAPS
TRAIL_LENGTH = 64


@dataclasses.dataclass(frozen=True)
class Cursor:
    """The ops of one iterator."""

    iterator: Any
    start: tf.Operation
    next: tuple[tf.Tensor, ...]
    release: tf.Operation

    @classmethod
    def over(cls, dataset: Dataset, threads: int) -> Cursor:
        """Builds the ops. The dataset's parallel stages get a pool of `threads` to themselves."""
        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.apply_default_optimizations = False
        options.experimental_optimization.inject_prefetch = False
        options.threading.private_threadpool_size = threads
        dataset = dataset.with_options(options)
        dtypes = tuple(spec.dtype for spec in dataset.element_spec)
        iterator = tf.compat.v1.data.Iterator.from_structure(dtypes)
        nothing = Dataset.from_tensors(tuple(tf.zeros([], dtype) for dtype in dtypes)).take(0)
        start, release = map(iterator.make_initializer, (dataset, nothing))
        return cls(iterator, start, iterator.get_next(), release)


@dataclasses.dataclass(frozen=True)
class Gauge:
    """A variable in which a dataset keeps count, and the tensor that reads it from outside."""

    handle: tf.Tensor
    value: tf.Tensor


class Program(Lowering):
    """The datasets of some plans, built once and run by any number of Sessions.

    They get a graph of their own, unless they use variables, tables or SparseTensors, which exist
    only in the script's Session. Then they are built in the script's graph, hidden from exports.

    Attributes:
        cursors: One for each plan.
        shared: Those that rival consumers take from.
        constants: Placeholders for the script's large fixed values, by the names of those.
        counters: For each CountUpTo op, a placeholder for its first value and how often it ran.
        trails: For a stage that opens files, how many inputs it has taken and the latest of them.
    """

    runs_in_session = True

    def __init__(self, script: tf.Graph, plans: Mapping[Any, Plan]) -> None:
        functions = [f for root in plans.values() for f in plan.functions(root)]
        self.is_private = not any(function.kinds & _SESSION_STATE for function in functions)
        stages = [stage for root in plans.values() for stage in plan.walk(root)]
        self.uses_service = any(isinstance(stage, plan.Remote) for stage in stages)
        self.script = script
        self.graph = tf.Graph() if self.is_private else script
        self.shared: dict[tf.Operation, Cursor] = {}
        self.constants: dict[str, tf.Tensor] = {}
        self.counters: dict[tf.Operation, tuple[tf.Tensor, Gauge]] = {}
        self.trails: dict[tf.Operation, tuple[Gauge, Gauge]] = {}
        self.initializers: list[tf.Operation] = []
        with self._building():
            self._clock = self._gauge(tf.constant(0, tf.int64)).handle
            self.stop = tf.raw_ops.AssignVariableOp(
                resource=self._clock, value=tf.constant(FOREVER, tf.int64)
            )
            self.cursors = {key: self._cursor(root) for key, root in plans.items()}

    @contextlib.contextmanager
    def _building(self) -> Iterator[None]:
        if self.is_private:
            with self.graph.as_default():
                yield
        else:
            with hidden_ops(self.graph).building(), tf.device("/cpu:0"):
                yield

    def _cursor(self, root: Plan) -> Cursor:
        maps = [stage for stage in plan.walk(root) if isinstance(stage, plan.Map)]
        waiting = [m.threads for m in maps if m.function.kinds & (ops.PYTHON | {"ReadFile"})]
        return Cursor.over(self.lower(root), max(cores(), sum(waiting)))

    def _gauge(self, first: tf.Tensor) -> Gauge:
        name = self.graph.unique_name("gauge")
        handle = tf.raw_ops.VarHandleOp(dtype=first.dtype, shape=first.shape, shared_name=name)
        self.initializers.append(tf.raw_ops.AssignVariableOp(resource=handle, value=first))
        return Gauge(handle, tf.raw_ops.ReadVariableOp(resource=handle, dtype=first.dtype))

    def capture(self, name: str) -> tf.Tensor:
        tensor = self.script.get_tensor_by_name(name)
        if not self.is_private:
            return tensor
        if name not in self.constants:
            with self.graph.as_default():
                self.constants[name] = tf.compat.v1.placeholder(tensor.dtype, tensor.shape)
        return self.constants[name]

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        if counter not in self.counters:
            first = tf.compat.v1.placeholder(tf.int64, [])
            self.counters[counter] = first, self._gauge(tf.constant(0, tf.int64))
        return self.counters[counter][0], counter.get_attr("limit")

    def share(self, stage: plan.Shared) -> Any:
        if stage.origin not in self.shared:
            cursor = self._cursor(stage.input)
            self.shared[stage.origin] = cursor
        return self.shared[stage.origin].iterator

    def observe(self, stage: Plan, dataset: Dataset) -> Dataset:
        if isinstance(stage, plan.Count):
            gauge = self.counters[stage.counter][1] if stage.counter else None
            return self._until_stopped(dataset, gauge)
        is_chunked_read = isinstance(stage, plan.Read) and stage.up_to == 0
        return self._until_stopped(dataset) if is_chunked_read else dataset

    def file_names(self, stage: plan.Read, names: Dataset) -> Dataset:
        return self._with_trail(stage, self._until_stopped(names), names.element_spec.dtype)

    def map_input(self, stage: plan.Map, elements: Dataset) -> Dataset:
        specs = stage.input.specs
        if "ReadFile" in stage.function.kinds and len(specs) == 1 and specs[0].shape == []:
            elements = self._with_trail(stage, elements, specs[0].dtype)
        return self._until_stopped(elements) if stage.function.calls_python else elements

    def _until_stopped(self, dataset: Dataset, count: Gauge | None = None) -> Dataset:
        """Ends the dataset when `stop` has run, however long its consumer would go on waiting.

        The clock's OutOfRangeError ends it. `take_while` would change threads for each element.
        """

        def tick(*element: tf.Tensor) -> Any:
            if count:
                _add_one(count)
            tf.raw_ops.ResourceCountUpTo(resource=self._clock, limit=FOREVER, T=tf.int64)
            return element if isinstance(dataset.element_spec, tuple) else element[0]

        return _tensorflow.map_dataset(dataset, tick).take(FOREVER)

    def _with_trail(self, stage: Plan, scalars: Dataset, dtype: tf.DType) -> Dataset:
        """Notes the latest elements, so that an error can be traced to its file."""
        if stage.origin in self.trails and self.trails[stage.origin][1].value.dtype != dtype:
            return scalars
        if stage.origin not in self.trails:
            firsts = tf.constant(0, tf.int64), tf.zeros([TRAIL_LENGTH], dtype)
            self.trails[stage.origin] = self._gauge(firsts[0]), self._gauge(firsts[1])
        count, latest = self.trails[stage.origin]

        def note(element: tf.Tensor) -> Any:
            slot = tf.raw_ops.ReadVariableOp(resource=count.handle, dtype=tf.int64) % TRAIL_LENGTH
            tf.raw_ops.ResourceScatterUpdate(resource=latest.handle, indices=slot, updates=element)
            _add_one(count)
            return (element,) if isinstance(scalars.element_spec, tuple) else element

        return _tensorflow.map_dataset(scalars, note)


def _add_one(gauge: Gauge) -> None:
    tf.raw_ops.AssignAddVariableOp(resource=gauge.handle, value=tf.constant(1, tf.int64))
