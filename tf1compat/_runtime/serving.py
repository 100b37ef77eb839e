"""Carries out one `Session.run`: supplies the outputs of its queue ops, then runs the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import ops
from tf1compat._compiler.network import runner_closers
from tf1compat._compiler.takers import reads_names
from tf1compat._reasons import Reason, Unsupported, location_of
from tf1compat._runtime.needs import Needs, Take, find_needs, queues_behind
from tf1compat._runtime.pump import Pump
from tf1compat._runtime.queues import ServedNetwork
from tf1compat._runtime.readers import ServedReader
from tf1compat._runtime.service import say_waiting_for_workers
from tf1compat._runtime.session import SessionState, say_not_started
from tf1compat._runtime.stream import Exhausted, HandedOver, Stream
from tf1compat._runtime.waiting import Patience

Feeds = dict[Any, Any]
_NO_ROWS = np.array(0, np.int32)

StockRun = Callable[[Sequence[tf.Operation], Sequence[tf.Tensor], Feeds], list[Any]]


class Server:
    """Serves the calls of one Session."""

    def __init__(self, state: SessionState) -> None:
        self.state = state
        self._readers: dict[tf.Operation, ServedReader] = {}

    def needs(self, targets: Sequence[Any], fetches: Sequence[Any], feeds: Feeds) -> Needs:
        """What a call needs, worked out once for each set of fetches and feeds."""
        key = (*map(id, fetches), None, *targets, *feeds)
        needs = self.state.notes.needs.get(key)
        if needs is None:
            needs = find_needs(fetches, targets, [ref.deref() for ref in feeds])
            self.state.notes.needs[key] = needs
        return needs

    def is_stock(self, needs: Needs) -> bool:
        """Whether the call can go straight to TensorFlow, now and from now on."""
        return needs.queues <= self.state.real

    def run(
        self,
        targets: Sequence[tf.Operation],
        fetches: Sequence[tf.Tensor],
        feeds: Feeds,
        timeout_in_ms: int,
        stock: StockRun,
    ) -> list[Any]:
        """The values of the fetches."""
        needs = self.needs(targets, fetches, feeds)
        for variable, is_reset in needs.counters:
            for network in self.state.networks:
                network.sync_counter(variable, is_reset)
        closed = [self._close(op) for op in needs.closes]
        if closed and all(closed):
            return []
        supplied = self.make_real(needs.real) if needs.real else {}
        patience = Patience(timeout_in_ms)
        sizes = {}
        for take in needs.takes:
            count = take.count
            if take.size is not None and count is None and take.queue not in self.state.real:
                given = feeds.get(take.size.ref())
                count = int(stock([], [take.size], feeds)[0] if given is None else given)
            if (values := self._take(take, count, patience)) is not None:
                supplied.update((key, values[index]) for index, key in take.outputs)
                targets = [op for op in targets if op is not take.op]
                if take.silence and take.size is not None:
                    sizes[take.size.ref()] = _NO_ROWS
        for op in needs.gauges:
            supplied |= self._gauge(op)
        if needs.anchors:
            targets = [*targets, *needs.anchors]
        try:
            return _run_with(supplied, targets, fetches, feeds | sizes, stock)
        except tf.errors.OutOfRangeError as error:
            for queue in needs.queues:
                self._raise_failure(queue, error.message)
            raise

    def _take(self, take: Take, count: int | None, patience: Patience) -> list[Any] | None:
        """The op's outputs, or None if it has to run for real."""
        state, queue = self.state, take.queue
        if queue not in state.served and queue not in state.real:
            state.await_start(queue, patience)
        network = state.served.get(queue)
        if network is None:
            return None
        stream = network.stream_for(queue, take.op)
        try:
            if count is not None and count <= 0:
                raise Unsupported("dynamic-size", "it asks for no rows", take.op)
            if not take.is_read:
                return self._dequeue(network, stream, take, count, patience)
            if stream.is_real:
                return None
            reader = take.op.inputs[0].op
            if reader not in self._readers:
                self._readers.setdefault(reader, _served_reader(reader, queue))
            return self._readers[reader].read(
                take.op, count, lambda: self._dequeue(network, stream, take, None, patience)[0]
            )
        except Unsupported as error:
            self._hand_over(network, queue, take.op, error.reason)
        except HandedOver:
            pass
        return None

    def _dequeue(
        self,
        network: ServedNetwork,
        stream: Stream,
        take: Take,
        count: int | None,
        patience: Patience,
    ) -> list[Any]:
        queue = take.queue

        def on_stall() -> None:
            for link in network.idle_runners(queue):
                say_not_started(link.fills[0])
            if network.host.program.uses_service:
                say_waiting_for_workers(queue)

        patience.on_stall, patience.waited = on_stall, 0.0
        try:
            return stream.take(count, take.allow_fewer, patience)
        except Exhausted as left:
            if self.state.is_closed:
                raise tf.errors.CancelledError(None, None, "The Session was closed.") from None
            if stream.failure and queue not in network.streams:
                raise stream.failure from None
            message = (
                f"{ops.kind(queue)} '{queue.name}' is closed and has insufficient elements "
                f"(requested {count or 1}, current size {left.rows})"
            )
        finally:
            if patience.waited and queue in network.entries:
                network.entries[queue].waited += patience.waited
        self._raise_failure(queue, message)
        raise tf.errors.OutOfRangeError(take.op.node_def, None, message)

    def _raise_failure(self, queue: tf.Operation, symptom: str) -> None:
        """Raises the real cause of a closed queue, if that was an error."""
        if "is closed" in symptom and (failure := self.state.failure_behind(queue)):
            error, has_coordinator = failure
            if not has_coordinator:
                raise error from None
            cause = f"{type(error).__name__}: {getattr(error, 'message', error)}"
            name = ops.display_name(queue)
            raise tf.errors.OutOfRangeError(
                None, None, f"Queue '{name}' is closed because of an error. {cause}"
            ) from None

    def _close(self, op: tf.Operation) -> bool:
        """Returns whether the close op has been dealt with."""
        queue = ops.queue_of(op)
        self.state.use_real(queue)
        network = self.state.served.get(queue)
        if network is None:
            return False
        if queue in network.streams and op not in runner_closers(
            network.network.feeders[queue].runner
        ):
            self._hand_over(network, queue, op)
            return False
        return network.close(queue)

    def _gauge(self, op: tf.Operation) -> Feeds:
        """The value of a size or a reader's counter, unless the real op knows it."""
        resource, kind = op.inputs[0].op, ops.kind(op)
        queue = next(iter(queues_behind(resource)), resource)
        network = self.state.served.get(queue)
        if network is None or (queue in network.streams and network.streams[queue].is_real):
            return {}
        counts_records = kind == "ReaderNumRecordsProduced"
        if kind == "QueueSize":
            value = network.size(queue)
        elif kind == "QueueIsClosed":
            value = network.is_closed(queue)
        elif any(map(network.is_runner_source, ops.users(resource))):
            value = (
                network.records_read(resource) if counts_records else network.files_read(resource)
            )
        elif reader := self._readers.get(resource):
            value = reader.produced if counts_records else reader.completed
        else:
            value = 0
        return {op.outputs[0].ref(): op.outputs[0].dtype.as_numpy_dtype(value)}

    def leave_to_tensorflow(
        self, targets: Sequence[tf.Operation], fetches: Sequence[tf.Tensor], feeds: Sequence[Any]
    ) -> None:
        """Prepares for a call that cannot be served, such as a `partial_run`."""
        needs = find_needs(fetches, targets, feeds)
        closes = [(op, ops.queue_of(op)) for op in needs.closes]
        self.make_real([*needs.real, *closes, *((take.op, take.queue) for take in needs.takes)])

    def make_real(self, uses: Sequence[tuple[tf.Operation, tf.Operation]]) -> Feeds:
        """Prepares for ops that need the real queue. Returns the values of any that do not."""
        supplied: Feeds = {}
        for op, queue in uses:
            if queue in self.state.real:
                continue
            self.state.use_real(queue)
            network = self.state.served.get(queue)
            if network is None:
                continue
            if queue not in network.streams:
                if ops.kind(op) in ("QueueSize", "QueueIsClosed"):
                    supplied |= self._gauge(op)
                    continue
                _check_harmless(op, queue)
            self._hand_over(network, queue, op)
        return supplied

    def _hand_over(
        self,
        network: ServedNetwork,
        queue: tf.Operation,
        op: tf.Operation,
        reason: Reason | None = None,
    ) -> None:
        def make_pump() -> Pump:
            pump = Pump(self.state.session(), queue)
            for reader_op, reader in self._readers.items():
                if reader.name is not None and queue in queues_behind(reader_op):
                    pump.seek(reader_op, reader.name, reader.position)
            return pump

        needed = Reason("real-queue-needed", f"the script runs '{op.name}'", location_of(op))
        network.hand_over(queue, op, make_pump, reason or needed)


def _served_reader(reader: tf.Operation, queue: tf.Operation) -> ServedReader:
    is_string = queue.get_attr("component_types") == [tf.string]
    if not is_string or any(shape.dim for shape in queue.get_attr("shapes")):
        raise Unsupported("unsupported-queue", "its file names are not plain strings", queue)
    if len(queues_behind(reader)) > 1 and not reads_names(reader):
        raise Unsupported("reader-state", "its reader serves several queues", reader)
    return ServedReader(reader)


def _check_harmless(op: tf.Operation, queue: tf.Operation) -> None:
    """Refuses to change an inner queue or its reader, which have dissolved into a dataset."""
    kind = ops.kind(op)
    if kind in ops.ENQUEUES or (kind.startswith("Reader") and kind not in ops.READS):
        raise tf.errors.UnimplementedError(
            op.node_def,
            None,
            f"{location_of(op)}: '{op.name}' cannot act on queue '{ops.display_name(queue)}', "
            "which became part of a dataset when the runners started. Build the op before starting "
            "them, or run with --engine queues. [built-after-start]",
        )


def _run_with(
    supplied: Feeds,
    targets: Sequence[tf.Operation],
    fetches: Sequence[tf.Tensor],
    feeds: Feeds,
    stock: StockRun,
) -> list[Any]:
    """Runs what is left of a call, with the supplied values in place of their ops."""
    if not supplied:
        return stock(targets, fetches, feeds) if fetches or targets else []
    keys = [tensor.ref() for tensor in fetches]
    others = [tensor for tensor, key in zip(fetches, keys, strict=True) if key not in supplied]
    results: Any = iter(())
    if others or targets:
        arrays = {
            key: np.asarray(value, object if isinstance(value, bytes) else None)
            for key, value in supplied.items()
        }
        results = iter(stock(targets, others, feeds | arrays))
    return [supplied[key] if key in supplied else next(results) for key in keys]
