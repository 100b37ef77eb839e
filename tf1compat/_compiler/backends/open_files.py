"""The readers of one iterator in a Session: which files they have open, and whose turn it is."""

from __future__ import annotations

import collections
import dataclasses
import enum
import itertools
from collections.abc import Iterable, Iterator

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
    """Asks for names when a reader has finished a file, and no sooner.

    tf.data makes one call at a time, so there is no lock. The files close when this is deleted.

    Attributes:
        fault: The error that ends the input, its file, and how many records that file gave.
        names_wanted: How many names are worth taking at once. It grows while files are small.
    """

    def __init__(self, stage: plan.Read) -> None:
        self._stage, self._unit = stage, stage.up_to or 1
        self._readers = [_Reader() for _ in range(stage.readers)]
        self._names: collections.deque[bytes] = collections.deque()
        self._opened: Opened = []
        self._has_all_names = self._is_pausing = False
        self.names_wanted = 1
        self.fault: tuple[tf.errors.OpError, bytes, int] | None = None

    def next_step(self) -> Step:
        """Reads on in the files whose records are used up."""
        if self._is_pausing:
            return Step.GO_ON
        self._read_on()
        if not self._readers:
            return Step.END
        if self.fault:
            self._readers.clear()
            return Step.FAIL
        needs_names = self._idle() and not (self._names or self._has_all_names)
        return Step.TAKE_NAMES if needs_names else Step.GO_ON

    def take(self, names: Iterable[bytes]) -> tuple[Opened, list[int], Columns]:
        """Reads the next block, which may be empty.

        Args:
            names: Further files. If they were asked for and there are none, the names have ended.

        Returns:
            The files opened for the block, the lengths of its `read_up_to` chunks, and the block.
        """
        block: Columns = [[] for _ in range(1 + self._stage.keys)]
        if self._is_pausing:
            self._is_pausing = False
            return [], [], block
        self._names.extend(names)
        self._has_all_names |= bool(self._idle() and not self._names)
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
        wanted = self.names_wanted * 2 if is_small else len(self._opened)
        self.names_wanted = min(max(wanted, 1), self._stage.names_at_once)
        # A thread that reads ahead gets an empty block where the end of a file may be next, so that
        # the end is still looked for only when the rows are needed.
        may_end = any(not (reader.ready or reader.has_more) for reader in self._readers)
        self._is_pausing = self._stage.reads_ahead and may_end and bool(block[0])
        opened, self._opened = self._opened, []
        return opened, lengths, block

    def _idle(self) -> _Reader | None:
        return next((reader for reader in self._readers if not reader.ready), None)

    def _read_on(self) -> None:
        for reader in list(self._readers):
            if not self.fault:
                self._fill(reader)

    def _open_more(self, position: int) -> bool:
        """Gives a file to each reader that needs one. Returns whether all have records now."""
        while not self.fault and (idle := self._idle()):
            if self._names:
                idle.name, idle.records_read = self._names.popleft(), 0
                self._opened.append((idle.name, position))
                blocks = records.read_blocks(self._stage.reader, idle.name)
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
