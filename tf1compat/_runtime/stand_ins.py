"""Does what one queue op or reader op would do, for the served queues of a Session."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler import ops
from tf1compat._compiler.network import runner_closers
from tf1compat._reasons import Reason, Unsupported, location_of
from tf1compat._runtime.needs import Take, queues_behind
from tf1compat._runtime.pump import Pump
from tf1compat._runtime.queues import ServedNetwork
from tf1compat._runtime.readers import ServedReader
from tf1compat._runtime.service import say_waiting_for_workers
from tf1compat._runtime.session import SessionState, say_not_started
from tf1compat._runtime.stream import Exhausted, HandedOver, Stream
from tf1compat._runtime.waiting import Patience


class StandIns:
    """Each method gives None, or False, where TensorFlow's own op has to run after all."""

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._readers: dict[tf.Operation, ServedReader] = {}

    def take(self, take: Take, count: int | None, patience: Patience) -> list[Any] | None:
        """The outputs of a dequeue or a read."""
        state, queue = self._state, take.queue
        if queue not in state.served and queue not in state.real:
            state.await_start(queue, patience)
        network = state.served.get(queue)
        if network is None or (stream := network.stream_for(queue, take.op)).is_real:
            return None
        try:
            if count is not None and count <= 0:
                raise Unsupported("dynamic-size", "it asks for no rows", take.op)
            if not take.is_read:
                return self._dequeue(network, stream, take, count, patience)
            return self._reader(take.op).read(
                take.op, count, lambda: self._dequeue(network, stream, take, None, patience)[0]
            )
        except Unsupported as error:
            self._hand_over(queue, take.op, error.reason)
        except HandedOver:
            pass
        return None

    def _reader(self, read: tf.Operation) -> ServedReader:
        op = read.inputs[0].op
        return self._readers.get(op) or self._readers.setdefault(op, ServedReader(op))

    def _dequeue(
        self,
        network: ServedNetwork,
        stream: Stream,
        take: Take,
        count: int | None,
        patience: Patience,
    ) -> list[Any]:
        queue = take.queue
        patience.on_stall, patience.waited = lambda: _explain_stall(network, queue), 0.0
        try:
            return stream.take(count, take.allow_fewer, patience)
        except Exhausted as exhausted:
            rows_left = exhausted.rows
        finally:
            if patience.waited and queue in network.entries:
                network.entries[queue].waited += patience.waited
        if self._state.is_closed:
            raise tf.errors.CancelledError(None, None, "The Session was closed.")
        if stream.failure and queue not in network.streams:
            raise stream.failure
        raise self._state.failure_behind(queue) or tf.errors.OutOfRangeError(
            take.op.node_def,
            None,
            f"{ops.kind(queue)} '{queue.name}' is closed and has insufficient elements "
            f"(requested {count or 1}, current size {rows_left})",
        )

    def close(self, op: tf.Operation) -> bool:
        """Closes a queue. The script's own close of an outlet needs the real queue."""
        queue = ops.queue_of(op)
        self._state.use_real(queue)
        network = self._state.served.get(queue)
        if network is None:
            return False
        runner = network.network.feeders[queue].runner
        if queue in network.streams and op not in runner_closers(runner):
            self._hand_over(queue, op)
            return False
        return network.close(queue)

    def step(self, op: tf.Operation) -> bool:
        """Does a runner's own enqueue, which the script runs beside the runner's threads."""
        network = next((n for n in self._state.networks if n.is_runner_step(op)), None)
        if network:
            network.step_by_hand(op)
        return network is not None

    def gauge(self, op: tf.Operation) -> Any:
        """The value of a `size`, an `is_closed` or a reader's counter."""
        resource, kind = op.inputs[0].op, ops.kind(op)
        queue = next(iter(queues_behind(resource)), resource)
        network = self._state.served.get(queue)
        if network is None or (queue in network.streams and network.streams[queue].is_real):
            return None
        if kind == "QueueSize":
            value = network.size(queue)
        elif kind == "QueueIsClosed":
            value = network.is_closed(queue)
        else:
            records, files = self._reader_counts(network, resource)
            value = records if kind == "ReaderNumRecordsProduced" else files
        return op.outputs[0].dtype.as_numpy_dtype(value)

    def _reader_counts(self, network: ServedNetwork, op: tf.Operation) -> tuple[int, int]:
        if any(map(network.is_runner_source, ops.users(op))):
            return network.records_read(op), network.files_read(op)
        reader = self._readers.get(op)
        return (reader.produced, reader.completed) if reader else (0, 0)

    def make_real(self, op: tf.Operation, queue: tf.Operation) -> Any:
        """Prepares for an op that needs the real queue. An inner queue can only be gauged."""
        if queue in self._state.real:
            return None
        self._state.use_real(queue)
        network = self._state.served.get(queue)
        if network is None:
            return None
        if queue not in network.streams:
            if ops.kind(op) in ("QueueSize", "QueueIsClosed"):
                return self.gauge(op)
            _check_harmless(op, queue)
        self._hand_over(queue, op)
        return None

    def _hand_over(self, queue: tf.Operation, op: tf.Operation, why: Reason | None = None) -> None:
        def make_pump() -> Pump:
            pump = Pump(self._state.session(), queue)
            for reader_op, reader in self._readers.items():
                if reader.name is not None and queue in queues_behind(reader_op):
                    pump.seek(reader_op, reader.name, reader.position)
            return pump

        why = why or Reason("real-queue-needed", f"the script runs '{op.name}'", location_of(op))
        self._state.served[queue].hand_over(queue, op, make_pump, why)


def _explain_stall(network: ServedNetwork, queue: tf.Operation) -> None:
    for link in network.idle_runners(queue):
        say_not_started(link.fills[0])
    if network.host.program.uses_service:
        say_waiting_for_workers(queue)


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
