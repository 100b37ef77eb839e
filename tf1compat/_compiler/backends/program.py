"""Datasets as a graph, with the ops that start, pull, stop and observe them."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.backends.chunking import ChunkSize, Guard
from tf1compat._compiler.backends.guards import (
    AdaptiveChunkSize,
    CompetingGuard,
    SessionGuard,
    Switch,
    Variable,
    Variables,
    watch_for_errors,
)
from tf1compat._compiler.backends.lowering import Dataset, Lowering
from tf1compat._compiler.backends.reading import Progress
from tf1compat._compiler.backends.threads import Threads
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops
from tf1compat._tf import datasets
from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat.data._producers import FOREVER

_SESSION_STATE = (
    ops.VARIABLES | ops.VARIABLE_READS | ops.TABLE_READS | ops.SPARSE_MAPS | ops.ITERATOR_READS
)
RECENT_INPUTS = 128
RECENT_STARTS = 4096
_DRAWS_AT_ONCE = 1024


@dataclasses.dataclass(frozen=True)
class IteratorOps:
    """The ops of one iterator."""

    iterator: tf.compat.v1.data.Iterator
    start: tf.Operation
    next: tuple[tf.Tensor, ...]
    release: tf.Operation

    @classmethod
    def over(cls, dataset: Dataset, threads: Threads | None) -> IteratorOps:
        """Builds the ops. Without `threads`, tf.data chooses them."""
        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.apply_default_optimizations = False
        options.experimental_optimization.inject_prefetch = False
        if threads:
            options.threading = threads.options()
        dataset = dataset.with_options(options)
        dtypes = tuple(spec.dtype for spec in dataset.element_spec)
        iterator = tf.compat.v1.data.Iterator.from_structure(dtypes)
        nothing = Dataset.from_tensors(tuple(tf.zeros([], dtype) for dtype in dtypes)).take(0)
        start, release = map(iterator.make_initializer, (dataset, nothing))
        pull = datasets.next_in_this_thread(iterator) if threads else iterator.get_next()
        return cls(iterator, start, pull, release)


@dataclasses.dataclass(frozen=True)
class CountState:
    """The variables of a `Count` stage.

    Attributes:
        first: Where the script's counter stood at the start.
        limit: The value at which the stage ends.
        value: The next value. Lowering it adds epochs.
        runs: How many values the stage has given.
        has_ended: Whether it has met the limit.
    """

    first: tf.Tensor
    limit: int
    value: Variable
    runs: Variable
    has_ended: Variable


class Program(Lowering):
    """The datasets of some plans, built once and run by any number of Sessions.

    They get a graph of their own, unless they use variables, tables, iterators or SparseTensors,
    which exist only in the script's Session. Then they are hidden in the script's graph.

    Args:
        plans: What to build, by the queue that each stands for.
        pools: The RandomShuffleQueues whose rows are drawn outside the datasets.
        most_threads: The Session's limit on ops that run at once, if it has one.

    Attributes:
        script: The script's graph.
        graph: The graph that holds the datasets.
        iterators: One for each plan.
        uses_iterators: Whether the datasets take from iterators of the script.
        shared: The iterators that several consumers take from.
        draws: The random integers of each of `pools`.
        constants: Placeholders for the script's large fixed values, by the names of those.
        counts: The state of each `Count` stage, by its origin.
        recent_inputs: For a stage that opens files, its count of inputs and the latest of them.
        file_starts: For a reader, its count of records, and that count at each of its latest files.
        stop: Ends all datasets soon.
        join_switches: End the joins of each plan.
        file_switches: End the readers of each queue of file names.
        shared_failures: For each shared stream, whether it has passed an error on.
        unfinished: For each map that may fail, its origin and how many rows it has left unfinished.
    """

    runs_in_session = True

    def __init__(
        self,
        plans: Mapping[tf.Operation, Plan],
        pools: Iterable[tf.Operation] = (),
        most_threads: int | None = None,
    ) -> None:
        functions = [f for root in plans.values() for f in plan.functions(root)]
        self.is_private = not any(function.kinds & _SESSION_STATE for function in functions)
        self.uses_iterators = any(function.kinds & ops.ITERATOR_READS for function in functions)
        stages = [stage for root in plans.values() for stage in plan.walk(root)]
        self.uses_service = any(isinstance(stage, plan.Remote) for stage in stages)
        self.script = next(iter(plans)).graph
        self.graph = tf.Graph() if self.is_private else self.script
        self.variables = Variables()
        self.shared: dict[tf.Operation, IteratorOps] = {}
        self.constants: dict[str, tf.Tensor] = {}
        self.counts: dict[tf.Operation, CountState] = {}
        self.recent_inputs: dict[tf.Operation, tuple[Variable, Variable]] = {}
        self.file_starts: dict[tf.Operation, tuple[Variable, Variable]] = {}
        self.file_switches: dict[tf.Operation, Switch] = {}
        self.shared_failures: list[tf.Tensor] = []
        self.unfinished: list[tuple[tf.Operation, tf.Tensor]] = []
        self._joins: dict[tf.Operation, Switch] = {}
        self._threads: dict[Plan, Threads] = {}
        self._chunk_sizes: dict[Plan, ChunkSize] = {}
        maps = [stage for stage in stages if isinstance(stage, plan.Map)]
        self._vectorized_inputs = {stage.input for stage in maps if stage.vectorized}
        self._has_several_plans, self._most_threads = len(plans) > 1, most_threads
        with self._building():
            self.stop = Switch(self.variables)
            self.iterators = {key: self._iterate(root) for key, root in plans.items()}
            self.draws = {queue: IteratorOps.over(_draws_of(queue), None) for queue in pools}
        self.join_switches = {
            key: [self._joins[s.origin] for s in plan.walk(root) if isinstance(s, plan.Join)]
            for key, root in plans.items()
        }

    @contextlib.contextmanager
    def _building(self) -> Iterator[None]:
        if self.is_private:
            with self.graph.as_default():
                yield
        else:
            with hidden_ops(self.graph).building(), tf.device("/cpu:0"):
                yield

    def _iterate(self, root: Plan, is_shared: bool = False) -> IteratorOps:
        # An iterator that prefetches goes on using its caller's pool, even after that is gone. So a
        # shared one has its own throughout, and one of the script's is given none of ours.
        threads = None if self.uses_iterators else Threads.of(root, self._most_threads, is_shared)
        if threads and threads.pooled:
            self._threads[threads.pooled] = threads
        dataset = self._for_consumers(root) if is_shared else self.lower(root)
        return IteratorOps.over(dataset, threads)

    def lower(self, stage: Plan) -> Dataset:
        dataset = super().lower(stage)
        return self._threads[stage].with_pool(dataset) if stage in self._threads else dataset

    def capture(self, name: str) -> tf.Tensor:
        tensor = self.script.get_tensor_by_name(name)
        if not self.is_private:
            return tensor
        if name not in self.constants:
            with self.graph.as_default():
                self.constants[name] = tf.compat.v1.placeholder(tensor.dtype, tensor.shape)
        return self.constants[name]

    def count_range(self, counter: tf.Operation) -> tuple[Any, Any]:
        state = self._count_state(counter)
        return state.first, state.limit

    def _count_state(self, origin: tf.Operation) -> CountState:
        if origin not in self.counts:
            first, new = tf.compat.v1.placeholder(tf.int64, []), self.variables.new
            limit = origin.get_attr("limit") if origin.type in ops.COUNTERS else FOREVER
            self.counts[origin] = CountState(first, limit, new(first), new(), new(restarts=True))
        return self.counts[origin]

    def _count(self, stage: plan.Count) -> Dataset:
        state = self._count_state(stage.origin)

        def next_value(_: tf.Tensor) -> tuple[tf.Tensor]:
            with tf.control_dependencies([self.stop.check(), state.has_ended.assign(1)]):
                value = state.value.count_up_to(state.limit)
            with tf.control_dependencies([value]):
                state.has_ended.assign(0)
                state.runs.assign_add(1)
            return (tf.cast(value, stage.specs[0].dtype),)

        return datasets.map_dataset(Dataset.range(FOREVER), next_value).take(FOREVER)

    def first_epoch(self, stage: plan.Count) -> Any:
        return self._count_state(stage.origin).runs.read()

    def share(self, stage: plan.Shared) -> Any:
        if stage.origin not in self.shared:
            self.shared[stage.origin] = self._iterate(stage.input, is_shared=True)
        return self.shared[stage.origin].iterator

    def _for_consumers(self, shared: Plan) -> Dataset:
        rows = self.lower(shared)
        if self._has_several_plans and not analysis.survives_errors(shared):
            rows, has_failed = watch_for_errors(rows, self.variables)
            self.shared_failures.append(has_failed)
        # `take` lets in one consumer at a time. At its end, a parallel interleave wakes only one of
        # those that wait for it.
        return rows.take(FOREVER)

    def guard(self, stage: plan.Map, may_fail: bool, threads: int) -> Guard:
        competes = stage.is_survivable and threads == 1 and analysis.has_shared(stage)
        kind = CompetingGuard if competes else SessionGuard
        guard = kind(self.variables, self.stop, may_fail, threads, stage.spare_threads)
        if may_fail:
            self.unfinished.append((stage.origin, guard.in_progress.value))
        return guard

    def chunk_size(self, stage: plan.Chunks) -> ChunkSize | None:
        if stage.least and stage.least < stage.size and stage not in self._chunk_sizes:
            limits = stage.least, stage.size, stage in self._vectorized_inputs
            self._chunk_sizes[stage] = AdaptiveChunkSize(self.variables, *limits)
        return self._chunk_sizes.get(stage)

    def branch(self, stage: plan.Join, rows: Plan) -> Dataset:
        if stage.origin not in self._joins:
            self._joins[stage.origin] = Switch(self.variables)
        match rows:
            case plan.Map(input=plan.Shared(origin=stage.origin), threads=1):
                return self.lower(rows)  # One thread of a runner, which checks as it takes a row.
        return self._joins[stage.origin].before(self.lower(rows))

    def checks_before_taking(self, stage: plan.Shared) -> list[tf.Tensor]:
        # The consumers of a queue that a join fills still get the rows before its error.
        is_for_threads = stage.origin in self._joins and ops.kind(stage.origin) not in ops.QUEUES
        return [self._joins[stage.origin].check()] if is_for_threads else []

    def stoppable(self, rows: Dataset) -> Dataset:
        return self.stop.after(rows)

    def file_names(self, stage: plan.Read, names: Dataset) -> Dataset:
        queue = ops.queue_of(stage.origin)
        if queue not in self.file_switches:
            self.file_switches[queue] = Switch(self.variables)
        return self.file_switches[queue].after(names, self.stop)

    def file_recorder(self, stage: plan.Read) -> Callable[[Progress], object]:
        count, latest = self._recent(stage, tf.string)
        if stage.origin not in self.file_starts:
            new = self.variables.new
            # A variable of int64 would be a counter, which is a scalar.
            self.file_starts[stage.origin] = new(), new(tf.zeros([RECENT_STARTS], tf.float64))
        records, starts = self.file_starts[stage.origin]

        def note(block: Progress) -> None:
            size = tf.size(block.names, tf.int64)
            numbers = count.read() + tf.range(size)
            positions = tf.cast(records.read() + block.starts, tf.float64)
            stores = [
                _store(latest, numbers % RECENT_INPUTS, block.names),
                _store(starts, numbers % RECENT_STARTS, positions),
            ]
            with tf.control_dependencies(stores):
                count.assign_add(size)
                records.assign_add(block.records)

        return note

    def _recent(self, stage: Plan, dtype: tf.DType) -> tuple[Variable, Variable]:
        if stage.origin not in self.recent_inputs:
            new = self.variables.new
            self.recent_inputs[stage.origin] = new(), new(tf.zeros([RECENT_INPUTS], dtype))
        return self.recent_inputs[stage.origin]

    def map_input(self, stage: plan.Map, elements: Dataset) -> Dataset:
        specs = stage.input.specs
        if "ReadFile" in stage.function.kinds and len(specs) == 1 and specs[0].shape == []:
            return self._noting_recent(stage, elements, specs[0].dtype)
        return elements

    def _noting_recent(self, stage: Plan, scalars: Dataset, dtype: tf.DType) -> Dataset:
        """Notes the latest elements, so that an error can be traced to its file."""
        count, latest = self._recent(stage, dtype)
        if latest.value.dtype != dtype:
            return scalars

        def note(element: tf.Tensor) -> Any:
            _store(latest, count.count_up_to(FOREVER) % RECENT_INPUTS, element)
            return (element,) if isinstance(scalars.element_spec, tuple) else element

        return datasets.map_dataset(scalars, note)


def _store(vector: Variable, slots: tf.Tensor, values: tf.Tensor) -> tf.Operation:
    return tf.raw_ops.ResourceScatterUpdate(resource=vector.handle, indices=slots, updates=values)


def _draws_of(queue: tf.Operation) -> Dataset:
    seeds = {name: queue.get_attr(name) for name in ("seed", "seed2")}
    variant = tf.raw_ops.RandomDataset(**seeds, output_types=[tf.int64], output_shapes=[[]])
    numbers = tf.data.experimental.from_variant(variant, (tf.TensorSpec([], tf.int64),))
    return numbers.batch(_DRAWS_AT_ONCE)
