"""What stands in for the queues of one compiled network in one Session."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _report
from tf1compat._compiler import ops, plan
from tf1compat._compiler.delivery import Delivery
from tf1compat._compiler.network import Link, capacity_of
from tf1compat._compiler.stages import as_op
from tf1compat._reasons import Reason, location_of
from tf1compat._runtime import diagnosis
from tf1compat._runtime.compilation import Compilation
from tf1compat._runtime.host import Host
from tf1compat._runtime.pump import Pump
from tf1compat._runtime.stream import Stream, Supply

# A thread of the script that runs an enqueue op in a loop must not take a core to do nothing.
_STEP_SECONDS = 0.001


class ServedNetwork:
    """The streams of a network, and the work of its runners' threads.

    An outlet's stream is filled by one thread of its runner. The other threads only wait, since the
    work of the inner queues is part of the outlets' datasets.

    Attributes:
        streams: The outlets' streams.
        entries: The outlets' entries in the report.
    """

    def __init__(self, compilation: Compilation, session: Callable[[], Any]) -> None:
        self.network = compilation.network
        self._compilation, self._session = compilation, session
        self._first_counts: dict[tf.Operation, int] = {}
        self.host = Host(compilation.program, session, self._first_counts)
        self._hosts = [self.host]
        self.streams = {
            queue: self._stream(self.host, queue, compilation.deliveries[queue], is_outlet=True)
            for queue in self.network.outlets
        }
        self.entries = {queue: _report.record(compilation.entries[queue]) for queue in self.streams}
        self._side_streams: dict[tuple[tf.Operation, bool], Stream] = {}
        self._running: set[Link] = set()
        self._fillers: dict[tf.Operation, threading.Thread] = {}
        self._finished: set[tf.Operation] = set()
        self._changed = threading.Condition()

    def _stream(
        self, host: Host, queue: tf.Operation, delivery: Delivery, is_outlet: bool
    ) -> Stream:
        supply = Supply(
            lambda: host.open(queue),
            delivery.padded,
            lambda error: diagnosis.explain(error, delivery.plan, host),
        )
        ahead = capacity_of(queue)
        pools = [s for s in plan.walk(delivery.plan) if isinstance(s, plan.Shuffle)]
        if plan.shows_read_ahead(delivery.plan):
            ahead -= sum(shuffle.pool for shuffle in pools if shuffle.origin is queue)
        return Stream(supply, ahead if is_outlet else -1)

    # The runners' side

    def step(self, link: Link) -> bool:
        """One turn of a runner's thread. Returns False when the thread should end."""
        queue = link.fills[0]
        stream = self.streams.get(queue)
        if stream and self._fillers.get(queue) is threading.current_thread():
            return stream.fill()
        with self._changed:
            self._running.add(link)
            self._changed.notify_all()
            if stream and queue not in self._fillers:
                self._fillers[queue] = threading.current_thread()
                self._changed.wait_for(lambda: not self.idle_runners(queue) or stream.closed)
                return True
            outlets = set(self._outlets_after(queue))
            self._changed.wait_for(lambda: queue in self._finished or outlets <= self._finished)
            return False

    def thread_ended(self, link: Link) -> None:
        """Frees the dataset if the calling thread is the one that pulled from it."""
        queue = link.fills[0]
        if self._fillers.get(queue) is threading.current_thread():
            self._finish(queue)
            if self._finished >= set(self.streams) and not self.streams[queue].ended:
                self.host.stop()
            self.host.release(queue)

    def _finish(self, queue: tf.Operation) -> None:
        with self._changed:
            self._finished.add(queue)
            self._changed.notify_all()

    def _outlets_after(self, queue: tf.Operation) -> list[tf.Operation]:
        link = self.network.feeders[queue]
        return [outlet for outlet in self.streams if link in self.network.upstream(outlet)]

    def idle_runners(self, queue: tf.Operation) -> list[Link]:
        """The runners that the queue depends on and whose threads have not started."""
        return [link for link in self.network.upstream(queue) if link not in self._running]

    def close(self, queue: tf.Operation) -> bool:
        """Stands in for a close op. Returns False if that has to run as well."""
        outlets = self._outlets_after(queue)
        is_served = self.streams[queue].close() if queue in self.streams else True
        self._finish(queue)
        if queue in self.streams:
            is_cut_off = all(stream.closed for stream in self.streams.values())
        else:
            is_cut_off = not self._finished >= set(outlets)
        if is_cut_off and not all(self.streams[outlet].ended for outlet in outlets):
            self.host.stop()
        return is_served

    def shut_down(self) -> None:
        """Ends every stream and thread, because the Session or the process is ending."""
        for stream in (*self.streams.values(), *self._side_streams.values()):
            stream.close()
        for queue in self.network.feeders:
            self._finish(queue)
        for host in self._hosts:
            host.close()

    def wait_for_fillers(self, seconds: float) -> None:
        """Waits until no thread is inside a dataset."""
        for thread in list(self._fillers.values()):
            if thread is not threading.current_thread():
                thread.join(seconds)

    # The script's side

    def stream_for(self, queue: tf.Operation, op: tf.Operation) -> Stream:
        """The stream that an op of the script takes the queue's rows from."""
        if queue in self.streams:
            return self.streams[queue]
        competes = queue in self._compilation.deliveries and not self.is_runner_source(op)
        with self._changed:
            pumped = [s for (q, _), s in self._side_streams.items() if q is queue and s.is_real]
            if not pumped and (queue, competes) not in self._side_streams:
                self._side_streams[queue, competes] = self._open_side_stream(queue, competes)
            return pumped[0] if pumped else self._side_streams[queue, competes]

    def _open_side_stream(self, queue: tf.Operation, competes: bool) -> Stream:
        if competes:
            host, delivery = self.host, self._compilation.deliveries[queue]
        else:
            program, delivery = self._compilation.copy_of(queue)
            host = Host(program, self._session, self._first_counts)
            self._hosts.append(host)
        stream = self._stream(host, queue, delivery, is_outlet=False)
        stream.fill_in_background()
        return stream

    def is_runner_source(self, op: tf.Operation) -> bool:
        """Whether a runner takes its input from this op, which the dataset now does for it."""
        return op in self._compilation.planner.runner_sources

    def is_runner_step(self, op: tf.Operation) -> bool:
        """Whether this is the enqueue op of a running runner that takes rows from another queue."""
        links = [link for link in self.network.links if link.drains and link in self._running]
        return any(op in map(as_op, link.runner.enqueue_ops) for link in links)

    def step_by_hand(self, op: tf.Operation) -> None:
        """Stands in for a runner's step, whose row the dataset gives anyway."""
        time.sleep(_STEP_SECONDS)
        if all(stream.ended or stream.closed for stream in self.streams.values()):
            raise tf.errors.OutOfRangeError(op.node_def, None, f"'{op.name}' has no more input.")

    def size(self, queue: tf.Operation) -> int:
        """What `size()` shows. An inner queue counts as full for as long as rows flow."""
        if queue in self.streams:
            stream = self.streams[queue]
            pools = [s for s in plan.walk(self._plan(queue)) if isinstance(s, plan.Shuffle)]
            pooled = sum(s.pool for s in pools if s.origin is queue and stream.pulled)
            return min(stream.rows + pooled * (not stream.ended), capacity_of(queue))
        return 0 if self.is_closed(queue) else capacity_of(queue)

    def is_closed(self, queue: tf.Operation) -> bool:
        """What `is_closed()` shows for an inner queue."""
        return queue in self._finished

    def _plan(self, outlet: tf.Operation) -> plan.Plan:
        return self._compilation.deliveries[outlet].plan

    def sync_counter(self, variable: tf.Operation, is_reset: bool) -> None:
        """Brings an epoch counter up to date for a call that reads it or, in vain, resets it."""
        self.host.sync_counter(variable)
        is_ours = any(op.inputs[0].op is variable for op in self.host.program.counters)
        if is_reset and is_ours and any(s.pulled and not s.ended for s in self.streams.values()):
            _report.say(
                f"{location_of(variable)}: the script has reset '{variable.name}' in mid-run, "
                "which adds no epochs here. In TF1 it could. If the script relies on that, "
                "pass num_epochs=None or run with --engine queues. [epoch-counter-reset]"
            )

    def records_read(self, reader: tf.Operation) -> int:
        """How many of an inner reader's records have reached the outlets."""
        return sum(
            s.pulled * _rows_per_row(self._plan(q).children[0], reader)
            for q, s in self.streams.items()
        )

    def files_read(self, reader: tf.Operation) -> int:
        """How many files an inner reader has finished."""
        if ops.kind(reader) in ("WholeFileReader", "IdentityReader"):
            return self.records_read(reader)
        opened = sum(self.host.trail(op)[0] for op in ops.users(reader))
        return max(opened - any(not stream.ended for stream in self.streams.values()), 0)

    def hand_over(
        self, queue: tf.Operation, op: tf.Operation, make_pump: Callable[[], Pump], reason: Reason
    ) -> None:
        """Sends the queue's rows through the real queue from now on, because `op` needs that."""
        stream = self.stream_for(queue, op)
        if stream.is_real:
            return
        for outlet in self._outlets_after(queue):
            self.entries[outlet] = _report.replace(
                self.entries[outlet], engine="pump", reason=reason
            )
        stream.hand_over(make_pump, capacity_of(queue))


def _rows_per_row(stream: plan.Plan, reader: tf.Operation) -> int:
    """How many of the reader's records make one element of the stream, at least."""
    if ops.kind(stream.origin) in ops.READS:
        return int(stream.origin.inputs[0].op is reader)
    inner = max((_rows_per_row(child, reader) for child in stream.children), default=0)
    return inner * stream.size if isinstance(stream, plan.Batch) else inner
