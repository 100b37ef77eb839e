"""Hands a served queue over to the real one, for an op that needs more of it than its rows.

The buffered rows move into the real queue in their order. If the dataset has more, its filling
thread pumps them after those.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterable

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics import report
from tf1compat._diagnostics.reasons import Reason, location_of
from tf1compat._graph import ops
from tf1compat._graph.ops import capacity_of
from tf1compat._runtime.buffer import Chunk
from tf1compat._runtime.fetches import queues_behind
from tf1compat._runtime.graph_state import CompiledNetwork
from tf1compat._runtime.queue import Queue
from tf1compat._runtime.readers import ServedReader
from tf1compat._runtime.state import BUFFERED_STATES, Event, State
from tf1compat._tf import sessions
from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat._tf.protocols import Session, SessionRef


class Fallback:
    """The hand-overs of one pipeline in one Session. The Session's lock guards it.

    Args:
        session: The script's Session.
        compiled: The pipeline's network.
        entries: The report's entry for each output queue, which a hand-over replaces.
    """

    def __init__(
        self,
        session: SessionRef,
        compiled: CompiledNetwork,
        entries: dict[tf.Operation, report.Entry],
    ) -> None:
        self._session, self._compiled, self._entries = session, compiled, entries
        self._pumps: dict[Queue, _Pump] = {}

    def hand_over(self, queue: Queue, readers: Iterable[ServedReader], reason: Reason) -> None:
        """Sends the rows of an output or side queue through the real queue from now on.

        Args:
            queue: The queue. Nothing happens if it is real already.
            readers: All the served readers. Those of this queue go on as real ones, in mid-file.
            reason: What the report says.
        """
        with queue.changed:
            if queue.state not in BUFFERED_STATES:
                return
            for op in self._compiled.outputs_after(queue.op):
                self._entries[op] = report.replace(self._entries[op], engine="pump", reason=reason)
            pump = self._pumps[queue] = _Pump(self._session(), queue)
            for reader in readers:
                if reader.name is not None and queue.op in queues_behind(reader.op):
                    pump.seek(reader.op, reader.name, reader.position)
            if queue.state is State.SERVED:
                pump.move(min(queue.buffer.rows, capacity_of(queue.op)))
            else:
                pump.move_and_close()
            queue.apply(Event.USE_REAL)

    def pump(self, queue: Queue) -> None:
        """Enqueues the buffered rows that fit, or waits for room for one, as a runner would."""
        self._pumps[queue].step()

    def close(self, queue: Queue) -> None:
        """Closes the real queue, if the queue has been handed over."""
        if queue in self._pumps:
            with contextlib.suppress(tf.errors.OpError):
                self._pumps[queue].close()


class _Pump:
    """Moves a queue's buffered rows into the real queue."""

    def __init__(self, session: Session, queue: Queue) -> None:
        self._session, self._queue, self._capacity = session, queue, capacity_of(queue.op)
        op = queue.op
        dtypes, build = op.get_attr("component_types"), functools.partial(ops.build_on, op)
        shapes = [tf.TensorShape(shape) for shape in op.get_attr("shapes")]
        self._has_shapes = bool(shapes)
        self._takes_chunks = bool(shapes) and all(shape.is_fully_defined() for shape in shapes)
        with hidden_ops(op.graph).building(), tf.device(op.device):
            chunk = [tf.compat.v1.placeholder(dtype) for dtype in dtypes]
            count = tf.compat.v1.placeholder(tf.int32, [])
            enqueue = build("QueueEnqueueMany", components=chunk)
            dequeue = build("QueueDequeueMany", n=count, component_types=dtypes)[0].op
            size, close = build("QueueSize"), build("QueueClose", cancel_pending_enqueues=True)
        self._enqueue = sessions.raw_callable(session, targets=[enqueue], feeds=chunk)
        self._dequeue = sessions.raw_callable(session, targets=[dequeue], feeds=[count])
        self._size = sessions.raw_callable(session, [size])
        self.close = sessions.raw_callable(session, targets=[close])

    def step(self) -> None:
        room = max(self._capacity - int(self._size()[0]), 1)
        with self._queue.changed:
            chunk = self._next_chunk(room)
        self._put(chunk)

    def _next_chunk(self, most: int) -> Chunk:
        buffer = self._queue.buffer
        return buffer.take_in_order(min(buffer.rows, most) if self._takes_chunks else 1)

    def _put(self, chunk: Chunk) -> None:
        self._enqueue(*map(np.ascontiguousarray, chunk))

    def move(self, rows: int) -> None:
        while rows:
            chunk = self._next_chunk(rows)
            rows -= len(chunk[0])
            self._put(chunk)

    def move_and_close(self) -> None:
        """Moves the last rows, even if there are more of them than the capacity.

        A `dequeue_many` that is still waiting when the queue closes puts its rows back, whatever
        the capacity. That is how TF1 came to hold so many, and it is how they get in here.
        """
        rows = self._queue.buffer.rows
        if rows <= self._capacity or not self._has_shapes:
            self.move(min(rows, self._capacity))
            self.close()
            return

        def ask_for_too_many() -> None:
            with contextlib.suppress(tf.errors.OutOfRangeError, tf.errors.CancelledError):
                self._dequeue(np.array(rows + 1, np.int32))

        consumer = threading.Thread(target=ask_for_too_many, daemon=True)
        consumer.start()
        self.move(rows)
        self.close()
        consumer.join()

    def seek(self, reader: tf.Operation, name: bytes, position: int) -> None:
        """Takes a real reader through the first records of a file, while the queue is empty."""
        handles = {"reader_handle": reader.outputs[0], "queue_handle": self._queue.op.outputs[0]}
        read_type = tf.raw_ops.ReaderReadV2 if reader.type.endswith("V2") else tf.raw_ops.ReaderRead
        with hidden_ops(reader.graph).building(), tf.device(reader.device):
            read = read_type(**handles).key.op
        self._put([np.array([name], object)])
        skip = sessions.raw_callable(self._session, targets=[read])
        for _ in range(position):
            skip()


def refuse_change(op: tf.Operation, inner: Queue) -> None:
    """Raises if the op would change an inner queue or its reader, which exist only as a dataset."""
    kind = ops.kind(op)
    if kind in ops.ENQUEUES or (kind.startswith("Reader") and kind not in ops.READS):
        raise tf.errors.UnimplementedError(
            op.node_def,
            None,
            f"{location_of(op)}: '{op.name}' cannot act on queue '{inner.name}', which became part "
            "of a dataset when the runners started. Build the op before starting them, or run with "
            "--engine queues. [built-after-start]",
        )
