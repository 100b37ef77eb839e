"""One queue in one Session: its state, and the rows that wait for the script's dequeue ops."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import logger
from tf1compat._graph import ops
from tf1compat._runtime.buffer import Chunk, RowBuffer
from tf1compat._runtime.deadline import Deadline
from tf1compat._runtime.state import (
    BUFFERED_STATES,
    FILLING_STATES,
    REAL_STATES,
    TRANSITIONS,
    Event,
    State,
)


class Exhausted(Exception):
    """The queue is closed, and has too few rows left."""


class Queue:
    """The one owner of a queue's state. It serves any number of consumers and one filling thread.

    Args:
        op: The queue op.
        lock: The Session's lock, which guards every attribute.

    Attributes:
        state: Only `apply` changes it.
        changed: Notified when the state or the demand for rows changes, and when a demand is met.
        buffer: The rows that have left the dataset.
        received: How many rows have entered the buffer.
        failure: The error that the dataset ended with.
    """

    def __init__(self, op: tf.Operation, lock: threading.RLock) -> None:
        self.op = op
        self.state = State.WAITING
        self.changed = threading.Condition(lock)
        self.buffer = RowBuffer()
        self.received = 0
        self.failure: tf.errors.OpError | None = None
        self._demands: list[int] = []
        self._least_rows = 0.0

    @property
    def name(self) -> str:
        """The name by which the script knows the queue."""
        return ops.display_name(self.op)

    @property
    def is_real(self) -> bool:
        """Whether the script's own ops have to run on the queue."""
        return self.state in REAL_STATES

    def apply(self, event: Event) -> State:
        """Makes the transition for an event, and returns the state before it."""
        with self.changed:
            before = self.state
            self.state = TRANSITIONS.get((before, event), before)
            if self.state is not before:
                change = f"{before.name} -> {self.state.name}"
                logger.debug("queue '%s': %s, because %s", self.name, change, event.value)
                self.changed.notify_all()
            return before

    def serve(self, buffer: RowBuffer) -> None:
        """Starts to serve the queue's rows from a buffer."""
        with self.changed:
            self.buffer = buffer
            self.apply(Event.SERVE)

    # The script's side

    def wait_for_start(self, deadline: Deadline) -> None:
        """Waits, as a dequeue would, until the queue's runner starts or something else fills it."""
        with self.changed:
            deadline.wait(self.changed, lambda: self.state is not State.WAITING)

    def take(self, count: int | None, allow_fewer: bool, deadline: Deadline) -> list[Any] | None:
        """Dequeues as soon as the rows are there.

        Args:
            count: The rows in the batch, or None for one row without a batch axis.
            allow_fewer: Whether a closed queue may give a short batch.
            deadline: How long to wait.

        Returns:
            The components, or None if the rows have moved to the real queue.

        Raises:
            Exhausted: The queue is closed and has too few rows.
        """
        needed, buffer = count or 1, self.buffer
        with self.changed:
            if buffer.rows < buffer.rows_to_prefer(needed):
                self._wait_for_rows(needed, deadline)
            if self.is_real:
                return None
            if buffer.rows < (1 if allow_fewer else needed):
                raise Exhausted
            rows = buffer.take(min(needed, buffer.rows)) if count else buffer.take_one()
            if not buffer.is_full():
                self.changed.notify_all()
            return rows

    def _wait_for_rows(self, count: int, deadline: Deadline) -> None:
        preferred, least = self.buffer.rows_to_prefer(count), count + self.buffer.held_back
        if preferred > least:
            with self._demand(preferred) as is_met, self.buffer.growing() as seconds:
                deadline.wait_briefly(self.changed, is_met, seconds)
        with self._demand(least) as is_met:
            deadline.wait(self.changed, is_met)

    @contextlib.contextmanager
    def _demand(self, rows: int) -> Iterator[Callable[[], bool]]:
        """Asks the filling thread for so many rows. Yields what tells that the wait is over."""
        self._demands.append(rows)
        self.changed.notify_all()
        try:
            yield lambda: self.buffer.rows >= rows or self.state not in (State.SERVED, State.ENDED)
        finally:
            self._demands.remove(rows)

    # The filling thread's side

    def wait_for_room(self) -> State:
        """Waits until the buffer is to get more rows, or is no longer served. Returns the state."""

        def has_room() -> bool:
            wanted = max([self._least_rows, *self._demands])
            return not self.buffer.is_full() or self.buffer.rows < wanted

        with self.changed:
            self.changed.wait_for(lambda: self.state is not State.SERVED or has_room())
            return self.state

    def put(self, chunk: Chunk) -> None:
        """Adds rows from the dataset, unless the queue has been closed meanwhile."""
        with self.changed:
            if self.state in FILLING_STATES:
                self.buffer.put(chunk)
                self.received += len(chunk[0])
                if any(self.buffer.rows >= rows for rows in self._demands):
                    self.changed.notify_all()

    def end(self, failure: tf.errors.OpError | None) -> bool:
        """Notes that the dataset has ended. Returns False if rows have yet to be pumped."""
        with self.changed:
            if self.state is State.PUMPED and self.buffer.rows:
                return False
            self.failure = failure
            self.apply(Event.END)
            return True

    def close(self) -> bool:
        """Closes the queue. Returns False if the real queue has to be closed as well."""
        return self.apply(Event.CLOSE) in (*BUFFERED_STATES, State.INNER, State.INNER_CLOSED)

    def read_ahead(self, rows: float = math.inf) -> None:
        """Lets the buffer fill to so many rows from now on, whatever their size."""
        with self.changed:
            self._least_rows = max(self._least_rows, rows)
            self.changed.notify_all()
