"""The readers of one iterator in a Session: which files they have open, and whose turn it is."""

from __future__ import annotations

import collections
import dataclasses
import enum
import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan, records
from tf1compat._compiler.records import FEW_BYTES, Block

# The keys if they are wanted, and the records.
Columns = list[list[bytes]]
# The name of each file, and how many records of the block come before it was opened.
Opened = list[tuple[bytes, int]]


class Step(enum.IntEnum):
    """What an iterator must do for its next block."""

    TAKE_NAMES = 0
    GO_ON = 1
    FAIL = 2
    END = 3


@dataclasses.dataclass(eq=False)
class _Reader:
    name: bytes = b""
    blocks: Iterator[Block] | None = None
    records_read: int = 0
    ready: Columns | None = None
    has_more: bool = False


class OpenFiles:
    """Asks for names when a reader has finished a file, or with `names_early`, when it may have.

    tf.data makes one call at a time, so there is no lock. The files close when this is deleted.

    Attributes:
        fault: The error that ends the input, its file, and how many records that file gave.
        requests: The next `Step`, and how many names are worth taking at once, which grows while
            files are small. The dataset reads this very array, since a call of Python costs more
            than a small file does.
    """

    def __init__(self, stage: plan.Read, requests: np.ndarray, blocks_ahead: int) -> None:
        self._stage, self._unit, self._blocks_ahead = stage, stage.up_to or 1, blocks_ahead
        self._readers = [_Reader() for _ in range(stage.readers)]
        self._names: collections.deque[bytes] = collections.deque()
        self._opened: Opened = []
        self._has_all_names, self._pauses = False, 0
        self.fault: tuple[tf.errors.OpError, bytes, int] | None = None
        self.requests = requests
        self.requests[:] = Step.TAKE_NAMES, 1

    def end(self) -> None:
        """Closes the files, and asks for nothing more."""
        self._readers.clear()
        self.requests[0] = Step.END

    def take(self, names: Iterable[bytes]) -> tuple[Opened, list[int], Columns]:
        """Reads the next block, which may be empty.

        Args:
            names: Further files. If they were asked for and there are none, the names have ended.

        Returns:
            The files opened for the block, the lengths of its `read_up_to` chunks, and the block.
        """
        step, wanted = self.requests.tolist()
        block: Columns = [[] for _ in range(1 + self._stage.keys)]
        if self._pauses:
            self._pauses -= 1
            self.requests[0] = self._next_step()
            return [], [], block
        self._names.extend(names)
        self._has_all_names |= step == Step.TAKE_NAMES and not self._names
        self._read_on()
        lengths, size, is_small = [], 0, True
        while self._open_more(len(block[0])):
            part = self._in_turn()
            for column, more in zip(block, part, strict=True):
                column += more
            if self._stage.up_to:
                whole, rest = divmod(len(part[0]), self._unit)
                lengths += [self._unit] * whole + [rest] * bool(rest)
            is_small = len(block[0]) < self._stage.records_ahead
            is_small = is_small and (size := size + sum(map(len, part[-1]))) < FEW_BYTES
            # The end of a file is looked for as late as possible, since the file may grow.
            if not (is_small and self._names):
                break
            self._read_on()
        opened, self._opened = self._opened, []
        if block[0] or opened:
            wanted = min(wanted * 2 if is_small else max(len(opened), 1), self._stage.names_at_once)
        # A thread that reads ahead gets empty blocks where the end of a long file may be next, so
        # that the end is still looked for only when the rows are needed.
        longest = max([len(block[0]), *(reader.records_read for reader in self._readers)])
        if longest >= self._stage.records_ahead and self._may_end():
            self._pauses = self._blocks_ahead
        self.requests[:] = self._next_step(), wanted
        return opened, lengths, block

    def _next_step(self) -> Step:
        if self._pauses:
            return Step.GO_ON
        if self.fault:
            return Step.FAIL
        if not self._readers:
            return Step.END
        has_ended = any(not (reader.ready or reader.blocks) for reader in self._readers)
        needs_names = has_ended or (self._stage.names_early and self._may_end())
        has_names = self._names or self._has_all_names
        return Step.TAKE_NAMES if needs_names and not has_names else Step.GO_ON

    def _may_end(self) -> bool:
        return any(not (reader.ready or reader.has_more) for reader in self._readers)

    def _idle(self) -> _Reader | None:
        return next((reader for reader in self._readers if not reader.ready), None)

    def _read_on(self) -> None:
        """Reads on in the files whose records are used up."""
        for reader in list(self._readers):
            if not self.fault:
                self._fill(reader)

    def _open_more(self, position: int) -> bool:
        """Gives a file to each reader that needs one. Returns whether all have records now."""
        while not self.fault and (idle := self._idle()):
            if self._names:
                idle.name, idle.records_read = self._names.popleft(), 0
                self._opened.append((idle.name, position))
                blocks = records.read_blocks(
                    self._stage.reader, idle.name, self._stage.as_bytes > 0
                )
                idle.blocks = (
                    _in_units(blocks, self._unit, self._stage.keys) if self._unit > 1 else blocks
                )
                self._fill(idle)
            elif self._has_all_names:
                self._readers.remove(idle)
            else:
                return False
        return bool(self._readers) and not self.fault

    def _fill(self, reader: _Reader) -> None:
        if reader.ready or not reader.blocks:
            return
        try:
            positions, values, reader.has_more = next(reader.blocks)
        except StopIteration:
            reader.blocks = None
        except records.ShorterThanHeader:
            self._readers.remove(reader)
        except tf.errors.OpError as error:
            self.fault = error.with_traceback(None), reader.name, reader.records_read
        else:
            reader.records_read += len(values)
            keys = [records.keys_of(reader.name, positions)] if self._stage.keys else []
            reader.ready = [*keys, values]

    def _in_turn(self) -> Columns:
        """A record or chunk from each reader in turn, until one of them has none left."""
        shortest = min(self._readers, key=_ready_count)
        count = _ready_count(shortest)
        if len(self._readers) == 1 or count < self._unit:
            return _take(shortest, count)
        parts = zip(*(_take(reader, count) for reader in self._readers), strict=True)
        return [_interleaved(part, self._unit) for part in parts]


def _interleaved(columns: tuple[list[bytes], ...], unit: int) -> list[bytes]:
    """So many values from each of the equally long columns in turn."""
    if unit == 1:
        return list(itertools.chain.from_iterable(zip(*columns, strict=True)))
    starts = range(0, len(columns[0]), unit)
    return [value for at in starts for column in columns for value in column[at : at + unit]]


def _in_units(blocks: Iterator[Block], unit: int, keys: bool) -> Iterator[Block]:
    """Blocks of whole `read_up_to` chunks, and then the rest. A chunk fails as a whole."""
    positions: list[int] = []
    values: list[bytes] = []
    for block in blocks:
        positions += block.positions if keys else ()
        values += block.values
        if count := len(values) - len(values) % unit:
            yield Block(positions[:count], values[:count], block.has_more)
            del positions[:count], values[:count]
    if values:
        yield Block(positions, values)


def _ready_count(reader: _Reader) -> int:
    return len(reader.ready[0]) if reader.ready else 0


def _take(reader: _Reader, count: int) -> Columns:
    ready, reader.ready = reader.ready or [], None
    if count == len(ready[0]):
        return ready
    reader.ready = [vector[count:] for vector in ready]
    return [vector[:count] for vector in ready]
