"""Counts the rows that the script's own calls move through real queues.

An empty queue does not show whether a long call has its rows or waits for them. The count does.
"""

from __future__ import annotations

import collections
import threading
from collections.abc import Collection, Iterable

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._runtime.fetches import QueueUses


class RowCounts:
    """The queue ops that one Session's calls have run. The lock guards all the attributes."""

    def __init__(self) -> None:
        self._runs: collections.Counter[tf.Operation] = collections.Counter()
        self._threads: dict[tf.Operation, list[threading.Thread]] = {}
        self._uncertain: set[tf.Operation] = set()
        self._lock = threading.Lock()

    def note_result(self, uses: QueueUses, thread: threading.Thread) -> None:
        """Notes a call that has returned."""
        with self._lock:
            for op, _ in (*uses.enqueues, *uses.consumers):
                self._runs[op] += 1
                if thread not in (earlier := self._threads.get(op, [])):
                    alive = threading.enumerate()  # With TensorFlow's threads that run a py_func.
                    self._threads[op] = [*filter(alive.__contains__, earlier), thread]

    def note_failure(self, uses: QueueUses) -> None:
        """Notes a call that has raised, before or after it moved its rows."""
        with self._lock:
            self._uncertain |= uses.queues

    def has_run(self, op: tf.Operation) -> bool:
        """Whether a call with this op has returned."""
        with self._lock:
            return op in self._runs

    def threads(self, kinds: Collection[str], queue: tf.Operation | None) -> list[threading.Thread]:
        """The threads that have run ops of these kinds, on one queue or on any."""
        with self._lock:
            found = [(op, runs) for op, runs in self._threads.items() if ops.kind(op) in kinds]
        return [t for op, runs in found if queue in (None, ops.queue_of(op)) for t in runs]

    def final_size(self, queue: tf.Operation, calls: Iterable[QueueUses]) -> int | None:
        """The queue's size if these calls all got their way, or None if that is unknown.

        It is negative if they ask for more rows than there are.
        """
        with self._lock:
            runs, is_uncertain = self._runs.copy(), queue in self._uncertain
        users = ops.users(queue, ops.ENQUEUES | ops.CONSUMERS)
        if is_uncertain or not all(map(ops.is_plain, users)):
            return None
        for uses in calls:
            runs.update(op for op, _ in uses.consumers)
            runs.update(op for op, _ in uses.enqueues if not _may_wait_for_rows(op))
        size = 0
        for op in users:
            if (change := _change_of_size(op)) is None and runs[op]:
                return None
            size += (change or 0) * runs[op]
        return size


def _may_wait_for_rows(enqueue: tf.Operation) -> bool:
    return any(ops.kind(op) in ops.CONSUMERS | ops.OPAQUE for op in ops.ancestors([enqueue]))


def _change_of_size(op: tf.Operation) -> int | None:
    """How many rows an op adds to its queue, if that is fixed. For a dequeue it is negative."""
    if ops.kind(op) in ops.READS:
        return None
    if ops.kind(op) == "QueueEnqueue":
        return 1
    if ops.kind(op) == "QueueEnqueueMany":
        shape = op.inputs[1].shape
        return shape.as_list()[0] if shape.rank else None
    size = ops.size_of(op)
    count = 1 if size is None else tf.get_static_value(size)
    return None if count is None else -int(count)
