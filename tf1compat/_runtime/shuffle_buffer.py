"""The buffers of a RandomShuffleQueue. `ShuffleBuffer` is its pool, if no dataset can hold that.

A dataset's pool grows only when a row is asked for, and the consumer waits for that. Behind a
py_func the wait may be long or endless, so this pool fills while the script works, as TF1's did.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from tf1compat._runtime.buffer import Chunk, RowBuffer
from tf1compat.data._pool import ARRIVALS_PER_DEPARTURE

# In all, dequeues wait this long for the pool to grow. After that it holds what has arrived.
_GROWTH_SECONDS = 2.0


class MixingBuffer(RowBuffer):
    """Mixes the rows that left a dataset's pool while it was still growing.

    Those rows come from the start of the input. If the script is slow to take them, TF1's queue
    would have been full by then, and the rows that have been read ahead make up for that.
    """

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity=capacity, follows_pool=True)
        self._early_rows = capacity // (ARRIVALS_PER_DEPARTURE - 1)
        self._mixed_at = 0
        self._random = np.random.default_rng()

    def take(self, count: int) -> Chunk:
        # Mixing copies the rows, so it waits until they have doubled.
        window = min(self.rows, self._capacity)
        if self._early_rows > 0 and window > max(2 * self._mixed_at, count):
            self._mixed_at = window
            order = np.r_[self._random.permutation(window), window : self.rows]
            self.put([part[order] for part in super().take(self.rows)])
        self._early_rows -= count
        return super().take(count)


class ShuffleBuffer(RowBuffer):
    """Gives each row from a random slot, and moves the last row into that slot, as TF1 does.

    While its input keeps up, the pool grows by the same steps in every run, so that a seed gives
    one order.

    Args:
        capacity: The queue's capacity.
        minimum: The queue's `min_after_dequeue`.
        draws: The queue's random integers.
        is_seeded: Whether the order has to be reproducible.
    """

    def __init__(self, capacity: int, minimum: int, draws: Iterator[int], is_seeded: bool) -> None:
        super().__init__(capacity=capacity)
        self.held_back = minimum
        self._draws, self._is_seeded = draws, is_seeded
        self._arrived: list[Chunk] = []  # The first of them form the pool.
        self._given = 0
        self._seconds_left = _GROWTH_SECONDS

    def is_full(self) -> bool:
        return self.rows > self._capacity

    def rows_to_prefer(self, count: int) -> int:
        least = self.held_back + count
        grown = min(least + (ARRIVALS_PER_DEPARTURE - 1) * self._given, self._capacity)
        return max(least, grown) if self._seconds_left > 0 else least

    @contextlib.contextmanager
    def growing(self) -> Iterator[float]:
        start, seconds = time.monotonic(), self._seconds_left
        was_full = self.held_back + (ARRIVALS_PER_DEPARTURE - 1) * self._given >= self._capacity
        yield seconds
        waited = time.monotonic() - start
        # A full pool only replaces the rows that left, which a smaller one would wait for too.
        if not was_full or waited >= seconds:
            self._seconds_left -= waited

    def put(self, chunk: Chunk) -> None:
        count = len(chunk[0])
        # A view would keep its whole chunk alive for as long as one of its rows is not drawn.
        rows = ([part[i : i + 1].copy() for part in chunk] for i in range(count))
        self._arrived += rows if count > 1 else [chunk] * count
        self.rows = len(self._arrived)

    def take(self, count: int) -> Chunk:
        is_on_schedule = self._is_seeded and self._seconds_left > 0
        limit = self.rows_to_prefer(count) if is_on_schedule else self._capacity
        rows, taken = self._arrived, []
        admitted = min(max(limit, self.held_back + count), len(rows))
        for size in range(admitted, admitted - count, -1):
            slot = next(self._draws) % size
            taken.append(rows[slot])
            rows[slot] = rows[size - 1]
        del rows[admitted - count : admitted]
        self._given += count
        return self._as_batch(taken)

    def take_in_order(self, count: int) -> Chunk:
        taken = self._arrived[:count]
        del self._arrived[:count]
        return self._as_batch(taken)

    def _as_batch(self, taken: list[Chunk]) -> Chunk:
        self.rows = len(self._arrived)
        return [np.concatenate(parts) for parts in zip(*taken, strict=True)]
