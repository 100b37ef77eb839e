"""Joins the enqueues of a network into one Plan for each queue."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat import _config, data
from tf1compat._compiler import analysis, plan
from tf1compat._compiler.frontend import consumers
from tf1compat._compiler.frontend.enqueues import Enqueue, as_enqueued, check_not_a_variable
from tf1compat._compiler.frontend.lift import lift
from tf1compat._compiler.frontend.merge_branches import merge_branches
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._compiler.frontend.producers import as_producer, listed_names
from tf1compat._compiler.frontend.readers import reader_for, typical_record_bytes
from tf1compat._compiler.frontend.reseed import Reseeder
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._graph.simplify import simplify
from tf1compat.data import _shuffling_format1
from tf1compat.data._positions import is_format1
from tf1compat.data._readers import BlockReader, Reader

_MOST_PREFETCHED = 16


class Planner:
    """Makes a Plan for each queue of a network: construct it, then call `queue`.

    Args:
        network: The runners.
        final: The tensors that an input function returned, as an enqueue that has no queue. With
            it, the plans are for use outside a Session, and `rows_of(final)` is the whole pipeline.
        all_runners: All the runners of the graph, if it has other networks.
        has_coordinator: Whether the first error of any thread stops all the others.

    Attributes:
        enqueues: For each queue, the enqueues that fill it.
        runner_sources: The ops at which the runners get their input.
        taken_by_script: Inner queues for which the script has a dequeue or read op of its own.

    Raises:
        Unsupported: A queue has to stay real. `queue` and `rows_of` may raise this too.
    """

    def __init__(
        self,
        network: Network,
        final: Enqueue | None = None,
        all_runners: Sequence[RunnerInfo] = (),
        has_coordinator: bool = True,
    ) -> None:
        self._eager = final is not None
        self._in_session = not (self._eager or _config.current().service)
        self._readers: dict[tf.Operation, int] = {}
        self.enqueues: dict[tf.Operation, tuple[Enqueue, ...]] = {}
        self._rows: dict[tf.Operation, Plan] = {}
        self._survivable: set[tf.Operation] = set()
        self._reseeder = Reseeder(all_runners or network.runners)
        self.runner_sources: set[tf.Operation] = set()
        sources = list(final.sources) if final else []
        for runner, enqueues in network.read().items():
            merged, readers = merge_branches(enqueues)
            self._readers |= readers
            if not has_coordinator and sum(enqueue.threads for enqueue in merged) > 1:
                self._survivable.update(enqueue.op for enqueue in merged)
            self.enqueues |= dict.fromkeys(runner.fills, merged)
            self.runner_sources.update(source for enqueue in enqueues for source in enqueue.sources)
            sources += [source for enqueue in merged for source in enqueue.sources]
        self.taken_by_script: list[tf.Operation] = []
        self._shared = consumers.shared_resources(sources)
        for queue in [] if final else [q for q in network.feeders if q not in network.outputs]:
            if consumers.consumers_of(queue) - self.runner_sources:
                self._share_with_script(queue)

    def _share_with_script(self, queue: tf.Operation) -> None:
        for op in consumers.consumers_of(queue) & self.runner_sources:
            if consumers.dequeue_size(op):
                cause = f"the script takes from '{ops.display_name(queue)}', as a runner does"
                raise Unsupported("unlike-rivals", cause, op)
        self.taken_by_script.append(queue)
        self._shared.add(queue)

    def queue(self, queue: tf.Operation) -> Plan:
        """Plans a queue and everything upstream of it.

        Args:
            queue: A queue that a runner of the network fills.

        Returns:
            The rows that one consumer gets from the queue, one by one. No pass has run on them.
        """
        return self._shared_if_needed(queue, self._all_rows(queue))

    def _all_rows(self, queue: tf.Operation) -> Plan:
        if queue not in self._rows:
            enqueues = self.enqueues[queue]
            is_top = any(map(self._is_bucket, _dequeued_queues(enqueues)))
            rows = self._buckets(enqueues) if is_top else self.rows_of(*enqueues)
            is_shuffled = ops.kind(queue) == "RandomShuffleQueue"
            self._rows[queue] = _shuffle(queue, rows, self._in_session) if is_shuffled else rows
        return self._rows[queue]

    def rows_of(self, *enqueues: Enqueue) -> Plan:
        """The rows that the enqueues supply, one by one. They take turns by run, not by row."""
        many, selects = any(e.many for e in enqueues), any(e.selects for e in enqueues)
        branches = tuple(_as_branch(e, self._runs_of(e), many, selects) for e in enqueues)
        origin = enqueues[0].op
        rows = branches[0] if len(branches) == 1 else plan.Join(enqueues[0].queues[0], branches)
        rows = plan.Filter(origin, rows) if selects else rows
        return plan.Unbatch(origin, rows) if many else rows

    def _runs_of(self, enqueue: Enqueue) -> Plan:
        """One element for each run of the enqueue op, laid out as `as_enqueued` describes."""
        streams = [self._source(source) for source in enqueue.sources]
        for stream in streams if enqueue.op in self._survivable else ():
            _check_files_exist(stream)
        inputs = []
        for source, stream in zip(enqueue.sources, streams, strict=True):
            inputs += source.outputs[-len(stream.specs) :]  # A read may come without its keys.
        if len(streams) > 1:
            streams = [plan.Zip(enqueue.op, tuple(streams))]
        stream = streams[0] if streams else plan.Count(enqueue.op)
        if not (enqueue.many or self._eager):
            check_not_a_variable(enqueue.values)
        lifted = lift(inputs, stream.specs, enqueue.results, enqueue.effects, self._eager)
        if enqueue.threads == 1 or not lifted.is_opaque or (self._eager and enqueue.sources):
            return self._apply(enqueue, stream, lifted)
        # An opaque op's thread may block, or meet the end of its input, while the others go on.
        stream = plan.Shared(enqueue.op, stream) if enqueue.sources else stream
        thread = dataclasses.replace(enqueue, threads=1)
        first = self._apply(thread, stream, lifted)
        others = [
            self._apply(thread, stream, lifted) if lifted.is_seeded else first
            for _ in range(enqueue.threads - 1)
        ]
        return plan.Join(enqueue.op, (first, *others))

    def _apply(self, enqueue: Enqueue, stream: Plan, lifted: Function) -> Plan:
        function = as_enqueued(self._reseeder.copy_for(enqueue, lifted), enqueue)
        if producer := as_producer(enqueue, stream, function):
            return producer
        if function.is_identity:
            return stream
        capacity = ops.capacity_of(enqueue.queues[0]) if enqueue.queues else 1
        stage = plan.Map(enqueue.op, stream, simplify(function), enqueue.threads, capacity)
        if enqueue.op in self._survivable:
            return dataclasses.replace(stage, is_survivable=True, spare_threads=enqueue.threads - 1)
        return stage

    def _source(self, source: tf.Operation) -> Plan:
        resource = source.inputs[0].op
        if ops.kind(source) in ops.COUNTERS:
            if len(ops.users(resource, ops.COUNTERS)) > 1:
                cause = f"several ops count up '{resource.name}'"
                raise Unsupported("unsupported-op", cause, source)
            return self._shared_if_needed(resource, plan.Count(source, source))
        queue = ops.queue_of(source)
        if self._is_bucket(queue):
            raise Unsupported("custom-runner", "a runner takes from one bucket only", source)
        if ops.kind(source) in ops.READS:
            return self._read(source, self.queue(queue))
        rows = self._all_rows(queue)
        if _is_worth_a_thread(rows):
            rows = plan.Prefetch(queue, rows, min(ops.capacity_of(queue), _MOST_PREFETCHED))
        if amount := consumers.dequeue_size(source):
            rows = plan.Batch(source, rows, amount.size, amount.partial, amount.pad)
        return self._shared_if_needed(queue, rows)

    def _read(self, source: tf.Operation, names: Plan) -> Plan:
        reader_op, size = source.inputs[0].op, consumers.constant_size(source)
        reader = reader_for(reader_op)
        if names.specs != (tf.TensorSpec([], tf.string),):
            raise Unsupported("unsupported-queue", "its file names are not plain strings", source)
        if consumers.reads_names(reader_op):
            return _read_names(source, names, reader, size)
        readers = self._readers.get(source, 1)
        keys = self._eager or any(op.outputs[0].consumers() for op in ops.users(reader_op))
        files = tuple(listed_names(names))
        record_bytes = typical_record_bytes(reader, next(iter(files), None))
        read = plan.Read(source, names, reader, keys, size, readers, record_bytes, files)
        read = dataclasses.replace(read, in_session=self._in_session)
        # In a Session, Python gives the records of any reader in blocks.
        if size is None and readers == 1 and (self._in_session or isinstance(reader, BlockReader)):
            blocks = dataclasses.replace(read, up_to=0)
            return self._shared_if_needed(reader_op, plan.Unbatch(source, blocks))
        return self._shared_if_needed(reader_op, read)

    def _shared_if_needed(self, resource: tf.Operation, stream: Plan) -> Plan:
        return plan.Shared(resource, stream) if resource in self._shared else stream

    def _is_bucket(self, queue: tf.Operation) -> bool:
        return self.enqueues[queue][0].bucket is not None

    def _buckets(self, movers: Sequence[Enqueue]) -> Plan:
        """The rows of the top queue, into which each of `movers` puts one bucket's batches."""
        some_bucket = next(filter(self._is_bucket, _dequeued_queues(movers)))
        router, *other_routers = self.enqueues[some_bucket]
        by_queue = {ops.queue_of(mover.sources[0]): mover for mover in movers if mover.sources}
        amounts = []
        if not other_routers and len(movers) == len(by_queue) and {*by_queue} == {*router.queues}:
            amounts = [_moved(by_queue[q], number) for number, q in enumerate(router.queues)]
        styles = {amount and (amount.partial, amount.pad) for amount in amounts}
        if len(styles) != 1 or not (style := styles.pop()) or self._shared & {*router.queues}:
            raise Unsupported("custom-runner", "its buckets are batched differently", movers[0].op)
        sizes = tuple(amount.size for amount in amounts if amount)
        return plan.Bucket(router.op, self.rows_of(router), sizes, *style)


def _as_branch(enqueue: Enqueue, runs: Plan, many: bool, selects: bool) -> Plan:
    """The enqueue's runs in the form that the other branches of a join have."""

    def reshape(*element: tf.Tensor) -> list[tf.Tensor]:
        values, keep = element[: len(enqueue.values)], element[len(enqueue.values) :]
        values = tuple(value[None] if many and not enqueue.many else value for value in values)
        return [*values, *(keep or [tf.constant(True)] * selects)]

    if (enqueue.many, enqueue.selects) == (many, selects):
        return runs
    return plan.Map(enqueue.op, runs, Function.trace(reshape, runs.specs))


def _dequeued_queues(enqueues: Sequence[Enqueue]) -> list[tf.Operation]:
    sources = [source for enqueue in enqueues for source in enqueue.sources]
    return [ops.queue_of(source) for source in sources if ops.kind(source) in ops.DEQUEUES]


def _moved(mover: Enqueue, number: int) -> consumers.DequeueSize | None:
    """The batches that the enqueue passes on from a bucket, if it only adds the bucket's number."""
    source, (label, *values) = mover.sources[0], mover.values
    is_plain = (
        not (mover.many or mover.conditions or mover.effects)
        and ops.kind(ops.queue_of(source)) != "RandomShuffleQueue"
        and [tensor.name for tensor in values] == [tensor.name for tensor in source.outputs]
        and label.dtype == tf.int32
        and tf.get_static_value(label) == number
    )
    return consumers.dequeue_size(source) if is_plain else None


def _check_files_exist(stream: Plan) -> None:
    """A missing file ends a dataset's reader. Without a Coordinator it cost TF1 only one thread."""
    for read in (stage for stage in plan.walk(stream) if isinstance(stage, plan.Read)):
        for name in read.expected_files:
            if b"://" not in name and not os.path.exists(name):
                cause = f"file {os.fsdecode(name)!r} is missing, which ends only one of its threads"
                raise Unsupported("missing-file", cause, read.origin)


def _read_names(source: tf.Operation, names: Plan, reader: Reader, size: int | None) -> Plan:
    def read(name: tf.Tensor) -> list[tf.Tensor]:
        is_file = isinstance(reader, data.WholeFileReader)
        pair = name, tf.io.read_file(name, source.name) if is_file else name
        return [part if size is None else part[None] for part in pair]

    return plan.Map(source, names, Function.trace(read, names.specs))


def _is_worth_a_thread(rows: Plan) -> bool:
    """Whether the rows take long enough to produce that a thread should prefetch them."""
    return isinstance(rows, plan.Batch | plan.Bucket) or (
        isinstance(rows, plan.Map) and rows.function.is_opaque
    )


def _shuffle(queue: tf.Operation, rows: Plan, in_session: bool) -> Plan:
    minimum, capacity = queue.get_attr("min_after_dequeue"), ops.capacity_of(queue)
    batch = max(consumers.dequeue_sizes(queue), default=1)
    pool = _shuffling_format1.pool_size(capacity, minimum, batch) if is_format1() else capacity
    if is_format1() and analysis.has_python_source(rows):
        pool = minimum + 1
    seeds = queue.get_attr("seed"), queue.get_attr("seed2")
    stage = plan.Shuffle(queue, rows, pool, minimum, capacity, None, None, batch, in_session)
    if not any(seeds):
        return stage
    return dataclasses.replace(stage, seeds=seeds, length_probe=_length_probe(rows))


def _length_probe(rows: Plan) -> Plan | None:
    """A stream as long as `rows` that has no side effects. None if there is none, or no end."""
    while isinstance(rows, plan.Map | plan.Prefetch | plan.Shuffle):
        rows = rows.input
    ends = any(isinstance(stage, plan.Count) and stage.counter for stage in plan.walk(rows))
    has_effects = analysis.has_opaque_ops(rows) or analysis.stores_sparse(rows)
    return rows if ends and not has_effects and not analysis.has_shared(rows) else None
