"""Rows that have left a dataset in chunks, and wait to be dequeued in other sizes."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

import numpy as np

Chunk = list[np.ndarray]


class RowBuffer:
    """A first-in, first-out store of rows. Not thread-safe.

    Args:
        padded: The components that arrive padded. Their rows' true shapes follow the components.
    """

    def __init__(self, padded: Sequence[int] = ()) -> None:
        self._padded = padded
        self._chunks: collections.deque[Chunk] = collections.deque()
        self._taken = 0
        self.rows = 0
        self.bytes = 0

    def put(self, chunk: Chunk) -> None:
        """Adds the rows of a chunk."""
        if len(chunk[0]):
            self._chunks.append(chunk)
            self.rows += len(chunk[0])
            self.bytes += sum(part.nbytes for part in chunk)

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

    def _take_piece(self, most: int) -> Chunk:
        chunk, start = self._chunks[0], self._taken
        stop = min(start + most, len(chunk[0]))
        self.rows -= stop - start
        self._taken = stop
        if stop == len(chunk[0]):
            self._chunks.popleft()
            self._taken = 0
            self.bytes -= sum(part.nbytes for part in chunk)
        piece = [part[start:stop] for part in chunk]
        for index in reversed(self._padded):
            used = slice(None), *map(slice, piece.pop().max(axis=0))
            piece[index] = np.ascontiguousarray(piece[index][used])
        return piece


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
