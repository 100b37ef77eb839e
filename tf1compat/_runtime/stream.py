"""The rows of one queue, between its dataset and the script's dequeue ops."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._runtime.pump import Pump
from tf1compat._runtime.rows import Chunk, RowBuffer
from tf1compat._runtime.waiting import Patience

# Reading further ahead than this would cost memory and gain nothing.
_ENOUGH_BYTES = 2**24


class HandedOver(Exception):
    """The rows now go through the real queue, so the real op has to run."""


class Exhausted(Exception):
    """The stream is closed, and has too few rows left."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


@dataclasses.dataclass(frozen=True)
class Supply:
    """Where a stream gets its chunks.

    Attributes:
        open: Starts the dataset, and returns the function that pulls a chunk from it.
        padded: As in `RowBuffer`.
        explain: Turns the dataset's error into one of the same type that names its cause.
    """

    open: Callable[[], Callable[[], Chunk]]
    padded: tuple[int, ...]
    explain: Callable[[tf.errors.OpError], tf.errors.OpError]


class Stream:
    """Behaves as the queue would, for any number of consumers and one filling thread.

    Args:
        supply: The dataset.
        ahead: How many rows are read before any is asked for.

    Attributes:
        pulled: How many rows have left the dataset.
        ended: Whether the dataset has no more.
        closed: Whether the runner has closed the queue.
        failure: The error that the dataset ended with.
    """

    def __init__(self, supply: Supply, ahead: int) -> None:
        self._supply, self._ahead = supply, ahead
        self._pull: Callable[[], Chunk] | None = None
        self._buffer = RowBuffer(supply.padded)
        self._wanted: list[int] = []
        self._chunk_rows = 1
        self._pump: Pump | None = None
        self.changed = threading.Condition(threading.Lock())
        self.pulled = 0
        self.ended = self.closed = False
        self.failure: tf.errors.OpError | None = None

    @property
    def rows(self) -> int:
        """How many rows are ready."""
        return self._buffer.rows

    @property
    def is_real(self) -> bool:
        """Whether the rows go through the real queue."""
        return self._pump is not None

    def take(self, count: int | None, allow_fewer: bool, patience: Patience) -> list[Any]:
        """A batch of `count` rows, or with None one row, as soon as they are there."""
        needed = count or 1
        with self.changed:
            if self._buffer.rows < needed:
                self._wait_for(needed, patience)
            if self._pump:
                raise HandedOver
            ready = self._buffer.rows
            if ready < (1 if allow_fewer else needed):
                raise Exhausted(ready)
            rows = self._buffer.take(min(needed, ready)) if count else self._buffer.take_one()
            if not self._is_full():
                self.changed.notify_all()
            return rows

    def _wait_for(self, needed: int, patience: Patience) -> None:
        self._wanted.append(needed)
        self.changed.notify_all()
        try:
            patience.wait(
                self.changed, lambda: self._buffer.rows >= needed or self.closed or self.is_real
            )
        finally:
            self._wanted.remove(needed)

    def _is_full(self) -> bool:
        rows = self._buffer.rows
        if self._wanted and rows < max(self._wanted):
            return False
        is_large = self._buffer.bytes > _ENOUGH_BYTES and rows >= 2 * self._chunk_rows
        return rows > self._ahead or is_large

    def fill(self) -> bool:
        """Waits for room, and moves one chunk on. Returns False when there is nothing left to do.

        Raises:
            tf.errors.OpError: The dataset failed, or the real queue was closed.
        """
        with self.changed:
            self.changed.wait_for(lambda: self.closed or self._pump or not self._is_full())
            if self.closed or self.ended:
                return False
            pump = self._pump
            chunk = self._next_for(pump) if pump and self._buffer.rows else None
        if pump and chunk:
            pump.enqueue(chunk)
            return True
        return self._pull_chunk()

    def _pull_chunk(self) -> bool:
        try:
            self._pull = self._pull or self._supply.open()
            chunk = self._pull()
        except (tf.errors.OutOfRangeError, tf.errors.CancelledError):
            self.ended = True
            return False
        except tf.errors.OpError as error:
            if self.closed:
                return False
            self.failure = self._supply.explain(error)
            self.ended = True
            raise self.failure from None
        with self.changed:
            if not self.closed:
                self._buffer.put(chunk)
                self.pulled += len(chunk[0])
                self._chunk_rows = len(chunk[0])
                self.changed.notify_all()
        return True

    def _next_for(self, pump: Pump, most: int = 2**31) -> Chunk:
        return self._buffer.take(min(self._buffer.rows, most) if pump.takes_chunks else 1)

    def close(self) -> bool:
        """Lets consumers drain what is ready. Returns False if the real queue must close too."""
        with self.changed:
            self.closed = True
            self.changed.notify_all()
            return self._pump is None

    def hand_over(self, make_pump: Callable[[], Pump], capacity: int) -> None:
        """Moves the ready rows into the real queue. `fill` sends the rest after them."""
        with self.changed:
            if self._pump:
                return
            pump = make_pump()
            while capacity and self._buffer.rows:
                chunk = self._next_for(pump, capacity)
                capacity -= len(chunk[0])
                pump.enqueue(chunk)
            if self.closed:
                pump.close()
            self._pump = pump
            self.changed.notify_all()

    def close_real_queue(self) -> None:
        """Closes the stream, and the real queue if the rows go there."""
        if not self.close() and self._pump:
            with contextlib.suppress(tf.errors.OpError):
                self._pump.close()

    def fill_in_background(self) -> None:
        """Fills the stream from a thread of its own, for a queue whose runner has other work."""

        def run() -> None:
            with contextlib.suppress(tf.errors.OpError):
                while self.fill():
                    pass
            self.close_real_queue()

        threading.Thread(target=run, name="tf1compat-stream", daemon=True).start()
