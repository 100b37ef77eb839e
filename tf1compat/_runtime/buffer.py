"""Rows that have left a dataset in chunks, and wait to be dequeued in other sizes."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

Chunk = list[np.ndarray]

# Reading further ahead than this would cost memory and gain nothing.
_ENOUGH_BYTES = 2**24


class RowBuffer:
    """A first-in, first-out store of rows. Not thread-safe.

    Args:
        padded: The components that arrive padded. Their rows' true shapes follow the components.
        capacity: How many rows are read before any is asked for.
        follows_pool: Whether the queue's capacity is in a shuffle pool already, so that one large
            chunk is enough.

    Attributes:
        rows: How many rows it holds.
        held_back: How many rows a dequeue must leave behind while the queue is open.
    """

    held_back = 0

    def __init__(
        self, padded: Sequence[int] = (), capacity: int = 0, follows_pool: bool = False
    ) -> None:
        self._padded, self._capacity, self._follows_pool = padded, capacity, follows_pool
        self._chunks: collections.deque[tuple[Chunk, int]] = collections.deque()
        self._taken = 0
        self._bytes = 0
        self.rows = 0

    def is_full(self) -> bool:
        """Whether it holds enough rows or bytes that reading ahead should pause."""
        has_next = len(self._chunks) > 1 or (self._follows_pool and not self._taken)
        return self.rows >= self._capacity or (self._bytes > _ENOUGH_BYTES and has_next)

    def rows_to_prefer(self, count: int) -> int:
        """How many rows it should hold before a dequeue of `count`, if they come in time."""
        return count

    @contextlib.contextmanager
    def growing(self) -> Iterator[float]:
        """Gives the seconds that a dequeue may wait for more rows than it must have."""
        yield 0.0

    def put(self, chunk: Chunk) -> None:
        """Adds the rows of a chunk."""
        if len(chunk[0]):
            size = sum(map(_size_in_bytes, chunk))
            self._chunks.append((chunk, size))
            self.rows += len(chunk[0])
            self._bytes += size

    def take_one(self) -> list[Any]:
        """The components of the next row."""
        return [part[0] for part in self.take(1)]

    def take(self, count: int) -> Chunk:
        """The next rows as one batch, padded to the longest of them."""
        pieces = []
        while count:
            pieces.append(self._take_piece(count))
            count -= len(pieces[-1][0])
        if len(pieces) == 1:
            return pieces[0]
        return [_concatenate(parts) for parts in zip(*pieces, strict=True)]

    def take_in_order(self, count: int) -> Chunk:
        """The rows that came first, for a real queue that decides their order itself."""
        return self.take(count)

    def _take_piece(self, most: int) -> Chunk:
        (chunk, size), start = self._chunks[0], self._taken
        stop = min(start + most, len(chunk[0]))
        self.rows -= stop - start
        self._taken = stop
        if stop == len(chunk[0]):
            self._chunks.popleft()
            self._taken = 0
            self._bytes -= size
        piece = [part[start:stop] for part in chunk]
        for index in reversed(self._padded):
            used = slice(None), *map(slice, piece.pop().max(axis=0))
            piece[index] = np.ascontiguousarray(piece[index][used])
        return piece


def _size_in_bytes(part: np.ndarray) -> int:
    return part.nbytes + (sum(map(len, part.flat)) if part.dtype.hasobject else 0)


def _concatenate(parts: Sequence[np.ndarray]) -> np.ndarray:
    if len({part.shape[1:] for part in parts}) == 1:
        return np.concatenate(parts)
    longest = np.max([part.shape[1:] for part in parts], axis=0)
    dtype = parts[0].dtype
    batch = np.full((sum(map(len, parts)), *longest), b"" if dtype.hasobject else 0, dtype)
    start = 0
    for part in parts:
        batch[(slice(start, start + len(part)), *map(slice, part.shape[1:]))] = part
        start += len(part)
    return batch
