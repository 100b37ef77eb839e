"""Joins the stages of a network into one Plan for each queue."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import ops, plan, shapes
from tf1compat._compiler.function import Function
from tf1compat._compiler.lift import lift
from tf1compat._compiler.network import Network, capacity_of
from tf1compat._compiler.plan import Plan
from tf1compat._compiler.producers import as_producer, first_value
from tf1compat._compiler.readers import reader_for, typical_record_bytes
from tf1compat._compiler.rounding import round_like_a_session
from tf1compat._compiler.stages import Stage
from tf1compat._compiler.twins import merge_twins
from tf1compat._reasons import Unsupported
from tf1compat.data._readers import BlockReader
from tf1compat.data._shuffling import pool_size

_MOST_PREFETCHED = 16


class Planner:
    """Plans the queues of a network.

    Args:
        network: The runners.
        final: A last stage that no runner runs. With it, the plans are for use outside a Session.
    """

    def __init__(self, network: Network, final: Stage | None = None) -> None:
        self._frozen = final is not None
        self._readers: dict[tf.Operation, int] = {}
        self._stages: dict[tf.Operation, tuple[Stage, ...]] = {}
        self._plans: dict[tf.Operation, Plan] = {}
        self.runner_sources: set[tf.Operation] = set()
        stages = [final] if final else []
        for link, own in network.read().items():
            merged, readers = merge_twins(own)
            self._readers |= readers
            self._stages |= dict.fromkeys(link.fills, merged)
            self.runner_sources.update(source for stage in own for source in stage.sources)
            stages += merged
        self._rivals = self._count_rivals([source for stage in stages for source in stage.sources])

    def _count_rivals(self, sources: Sequence[tf.Operation]) -> collections.Counter[tf.Operation]:
        """How many consumers each queue, record reader and counter variable has."""
        rivals: collections.Counter[tf.Operation] = collections.Counter()
        for source in sources:
            resource = source.inputs[0].op
            rivals[resource] += 1
            if ops.kind(source) in ops.READS and (rivals[resource] == 1 or _reads_names(resource)):
                rivals[ops.queue_of(source)] += 1
        rivals.update(filter(self.is_taken_by_script, self._stages))
        return rivals

    def is_taken_by_script(self, queue: tf.Operation) -> bool:
        """Whether runners take from the queue, and the script has an op of its own for that too."""
        takers = {op for op in ops.users(queue) if ops.kind(op) in ops.DEQUEUES | ops.READS}
        return not self._frozen and set() < takers & self.runner_sources < takers

    def is_shared(self, queue: tf.Operation) -> bool:
        """Whether several consumers compete for the queue's rows."""
        return self._rivals[queue] > 1

    def queue(self, queue: tf.Operation) -> Plan:
        """The rows of a queue, in the order in which they leave it."""
        if queue not in self._plans:
            branches = [
                self.stage(stage) for stage in self._stages[queue] if not self._is_top(stage)
            ]
            if not branches:
                branches = [self._buckets(self._stages[queue])]
            rows = branches[0] if len(branches) == 1 else plan.Join(queue, tuple(branches))
            if ops.kind(queue) == "RandomShuffleQueue":
                rows = _shuffle(queue, rows)
            self._plans[queue] = plan.Shared(queue, rows) if self.is_shared(queue) else rows
        return self._plans[queue]

    def stage(self, stage: Stage) -> Plan:
        """The rows that a stage enqueues."""
        streams = [self._source(source) for source in stage.sources]
        inputs = [
            t for source, s in zip(stage.sources, streams, strict=True) for t in _used(source, s)
        ]
        if len(streams) > 1:
            streams = [plan.Zip(stage.op, tuple(streams))]
        stream = streams[0] if streams else plan.Count(stage.op)
        function = lift(inputs, stream.specs, stage.results, stage.effects, self._frozen)
        function = shapes.as_enqueued(function, stage)
        capacity = capacity_of(stage.queues[0]) if stage.queues else 1
        rows = as_producer(stage, stream, function) or _map(stage, stream, function, capacity)
        if stage.conditions or stage.bucket is not None:
            rows = plan.Filter(stage.op, rows)
        return plan.Unbatch(stage.op, rows) if stage.many else rows

    def _source(self, source: tf.Operation) -> Plan:
        resource = source.inputs[0].op
        if ops.kind(source) in ops.COUNTERS:
            if sum(ops.kind(op) in ops.COUNTERS for op in ops.users(resource)) > 1:
                cause = f"several ops count up '{resource.name}'"
                raise Unsupported("unsupported-op", cause, source)
            return self._competed_for(resource, plan.Count(source, source))
        queue, size = ops.queue_of(source), _constant_size(source)
        if len(self._stages[queue][0].queues) > 1:
            raise Unsupported("custom-runner", "a bucket is drained on its own", source)
        rows = self.queue(queue)
        if ops.kind(source) in ops.READS:
            return self._read(source, rows, size)
        if _is_worth_a_thread(rows):
            rows = plan.Prefetch(queue, rows, min(capacity_of(queue), _MOST_PREFETCHED))
        if size is None:
            return rows
        pad = _check_batchable(queue, source)
        return plan.Batch(source, rows, size, ops.kind(source) == "QueueDequeueUpTo", pad)

    def _read(self, source: tf.Operation, names: Plan, size: int | None) -> Plan:
        reader_op = source.inputs[0].op
        reader = reader_for(reader_op)
        if names.specs != (tf.TensorSpec([], tf.string),):
            raise Unsupported("unsupported-queue", "its file names are not plain strings", source)
        if _reads_names(reader_op):
            return _read_names(source, names, reader, size)
        reads = ops.users(reader_op)
        if self._rivals[reader_op] > 1 and len({_constant_size(op) for op in reads}) > 1:
            raise Unsupported("reader-state", "its reader is read in chunks of two sizes", source)
        readers = self._readers.get(source, 1)
        keys = any(op.outputs[0].consumers() for op in reads) or self._frozen
        record_bytes = typical_record_bytes(reader, first_value(names))
        records: Plan = plan.Read(source, names, reader, keys, size, readers, record_bytes)
        if size is None and readers == 1 and isinstance(reader, BlockReader):
            records = plan.Unbatch(source, dataclasses.replace(records, up_to=0))
        return self._competed_for(reader_op, records)

    def _competed_for(self, resource: tf.Operation, stream: Plan) -> Plan:
        return plan.Shared(resource, stream) if self._rivals[resource] > 1 else stream

    def _is_top(self, stage: Stage) -> bool:
        """Whether the stage moves finished batches out of a bucket queue."""
        queues = [ops.queue_of(op) for op in stage.sources if ops.kind(op) in ops.DEQUEUES]
        return any(len(self._stages[queue][0].queues) > 1 for queue in queues)

    def _buckets(self, tops: Sequence[Stage]) -> Plan:
        router, *others = self._stages[ops.queue_of(tops[0].sources[0])]
        dequeues = {ops.queue_of(top.sources[0]): top for top in tops}
        if others or len(tops) != len(router.queues) or set(dequeues) != set(router.queues):
            raise Unsupported("custom-runner", "its buckets are not drained alike", tops[0].op)
        sizes, styles = [], set()
        for index, queue in enumerate(router.queues):
            top = dequeues[queue]
            source, (number, *values) = top.sources[0], top.values
            sizes.append(_constant_size(source) or 0)
            styles.add((ops.kind(source) == "QueueDequeueUpTo", _check_batchable(queue, source)))
            forwards = [t.name for t in values] == [t.name for t in source.outputs]
            is_plain = not (top.many or top.conditions or top.effects or self.is_shared(queue))
            in_order = ops.kind(queue) != "RandomShuffleQueue" and len(styles) == 1
            numbered = number.dtype == tf.int32 and tf.get_static_value(number) == index
            if not (forwards and is_plain and in_order and numbered and sizes[-1]):
                raise Unsupported("custom-runner", "its buckets are not drained alike", top.op)
        return plan.Bucket(router.op, self.stage(router), tuple(sizes), *styles.pop())


def _reads_names(reader: tf.Operation) -> bool:
    """Whether the reader makes one record of each name, and so has no position to share."""
    return ops.kind(reader) in ("WholeFileReader", "IdentityReader")


def _read_names(source: tf.Operation, names: Plan, reader: object, size: int | None) -> Plan:
    def read(name: tf.Tensor) -> list[tf.Tensor]:
        is_file = isinstance(reader, data.WholeFileReader)
        pair = name, tf.io.read_file(name, source.name) if is_file else name
        return [part if size is None else part[None] for part in pair]

    return plan.Map(source, names, Function.trace(read, names.specs))


def _used(source: tf.Operation, stream: Plan) -> Sequence[tf.Tensor]:
    """The source's outputs that the stream supplies: a read may come without its keys."""
    return source.outputs[-len(stream.specs) :]


def _constant_size(source: tf.Operation) -> int | None:
    size = ops.size_of(source)
    if size is None:
        return None
    value = tf.get_static_value(size)
    if value is None or value <= 0:
        raise Unsupported("dynamic-size", f"the size of '{source.name}' is not fixed", source)
    return int(value)


def _check_batchable(queue: tf.Operation, source: tf.Operation) -> bool:
    """Returns whether the queue pads."""
    if not queue.get_attr("shapes"):
        raise Unsupported("unsupported-queue", "a queue without shapes cannot batch", source)
    return ops.kind(queue) == "PaddingFIFOQueue"


def _map(stage: Stage, stream: Plan, function: Function, capacity: int) -> Plan:
    if [t.name for t in function.outputs] == [t.name for t in function.inputs]:
        return stream
    mapped = plan.Map(stage.op, stream, round_like_a_session(function), stage.threads, capacity)
    if stage.threads > 1 and function.calls_python and not stage.sources:
        # Each thread ends at its own StopIteration; in one map, the first would cut off the rest.
        return plan.Join(stage.op, (dataclasses.replace(mapped, threads=1),) * stage.threads)
    return mapped


def _is_worth_a_thread(rows: Plan) -> bool:
    """Whether rows are slow enough to make that they should be made beside their consumer."""
    return isinstance(rows, plan.Batch | plan.Bucket) or (
        isinstance(rows, plan.Map) and rows.function.calls_python
    )


def dequeue_sizes(queue: tf.Operation) -> list[int]:
    """The constant sizes that the queue's dequeue ops ask for; 1 for a single row."""
    takers = [op for op in ops.users(queue) if ops.kind(op) in ops.DEQUEUES]
    sizes = [1 if (size := ops.size_of(op)) is None else tf.get_static_value(size) for op in takers]
    return [int(size) for size in sizes if size is not None and size > 0]


def _shuffle(queue: tf.Operation, rows: Plan) -> Plan:
    minimum, capacity = queue.get_attr("min_after_dequeue"), capacity_of(queue)
    pool = pool_size(capacity, minimum, max(dequeue_sizes(queue), default=1))
    seeds = queue.get_attr("seed"), queue.get_attr("seed2")
    if not any(seeds):
        return plan.Shuffle(queue, rows, pool, minimum, capacity, None)
    return plan.Shuffle(queue, rows, pool, minimum, capacity, seeds, _counted(rows))


def _counted(rows: Plan) -> Plan | None:
    """A stream as long as `rows` that is harmless to read, or None if there is none or no end."""
    while isinstance(rows, plan.Map | plan.Prefetch | plan.Shuffle):
        rows = rows.input
    stages = list(plan.walk(rows))
    ends = any(isinstance(stage, plan.Count) and stage.counter for stage in stages)
    has_effects = plan.calls_python(rows) or plan.stores_sparse(rows)
    is_shared = any(isinstance(stage, plan.Shared) for stage in stages)
    return rows if ends and not has_effects and not is_shared else None
