"""The readers of one iterator in a Session: which files they have open, and whose turn it is."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterator

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan, records
from tf1compat._compiler.records import Block


class Step(enum.IntEnum):
    """What an iterator must do for its next block."""

    TAKE_NAME = 0
    GO_ON = 1
    FAIL = 2
    END = 3


@dataclasses.dataclass(eq=False)
class _Reader:
    name: bytes = b""
    blocks: Iterator[Block] | None = None
    records_read: int = 0
    ready: list[np.ndarray] | None = None


class OpenFiles:
    """Takes a name for a reader when it has finished a file, and no sooner.

    tf.data makes one call at a time, so there is no lock. The files close when this is deleted.

    Attributes:
        fault: The error that ends the input, its file, and how many records that file gave.
    """

    def __init__(self, stage: plan.Read) -> None:
        self._stage, self._unit = stage, stage.up_to or 1
        self._readers = [_Reader() for _ in range(stage.readers)]
        self._nothing = [records.as_vector([])] * len(stage.specs)
        self.fault: tuple[tf.errors.OpError, bytes, int] | None = None

    def next_step(self) -> Step:
        """Reads on in the files whose records are used up."""
        for reader in list(self._readers):
            if not self.fault:
                self._fill(reader)
        if not self._readers:
            return Step.END
        if self.fault:
            self._readers.clear()
            return Step.FAIL
        return Step.GO_ON if all(reader.ready for reader in self._readers) else Step.TAKE_NAME

    def take(self, name: bytes | None) -> list[np.ndarray]:
        """The next block, which may be empty.

        Args:
            name: The file for a reader that needs one, or None if there are no more.
        """
        if idle := next((reader for reader in self._readers if not reader.ready), None):
            if name is None:
                self._readers.remove(idle)
                return self._nothing
            idle.name, idle.records_read = name, 0
            idle.blocks = _in_units(records.read_blocks(self._stage.reader, name), self._unit)
            self._fill(idle)
        if not self._readers or not all(reader.ready for reader in self._readers):
            return self._nothing
        return self._in_turn()

    def _fill(self, reader: _Reader) -> None:
        if reader.ready or not reader.blocks:
            return
        try:
            positions, values = next(reader.blocks)
        except StopIteration:
            reader.blocks = None
        except records.ShorterThanHeader:
            self._readers.remove(reader)
        except tf.errors.OpError as error:
            self.fault = error.with_traceback(None), reader.name, reader.records_read
        else:
            reader.records_read += len(values)
            keys = [records.keys_of(reader.name, positions)] if self._stage.keys else []
            reader.ready = [*keys, records.as_vector(values)]

    def _in_turn(self) -> list[np.ndarray]:
        """A record or chunk from each reader in turn, until one of them has none left."""
        shortest = min(self._readers, key=_ready_count)
        count = _ready_count(shortest)
        if len(self._readers) == 1 or count < self._unit:
            return _take(shortest, count)
        parts = zip(*(_take(reader, count) for reader in self._readers), strict=True)
        return [np.hstack([v.reshape(-1, self._unit) for v in part]).ravel() for part in parts]


def _in_units(blocks: Iterator[Block], unit: int) -> Iterator[Block]:
    """Blocks of whole `read_up_to` chunks, and then the rest. A chunk fails as a whole."""
    if unit == 1:
        yield from blocks
    positions: list[int] = []
    values: list[bytes] = []
    for block in blocks:
        positions += block[0]
        values += block[1]
        if count := len(values) - len(values) % unit:
            yield positions[:count], values[:count]
            del positions[:count], values[:count]
    if values:
        yield positions, values


def _ready_count(reader: _Reader) -> int:
    return len(reader.ready[0]) if reader.ready else 0


def _take(reader: _Reader, count: int) -> list[np.ndarray]:
    ready, reader.ready = reader.ready or [], None
    if count == len(ready[0]):
        return ready
    reader.ready = [vector[count:] for vector in ready]
    return [vector[:count] for vector in ready]
