"""Reads one file at a time, for callers in Python."""

from __future__ import annotations

from collections.abc import Iterator

from tf1compat._compiler import records
from tf1compat._runtime.buffer import Chunk
from tf1compat.data._readers import Reader


class FileReader:
    """The (keys, records) chunks of files. Each file is opened once."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._too_short: bytes | None = None

    def chunks(self, name: bytes) -> Iterator[Chunk]:
        """All that comes before the end of the file, or before its first damaged record."""
        self._too_short = None
        try:
            for positions, values in records.read_blocks(self._reader, name):
                yield list(map(records.as_vector, (records.keys_of(name, positions), values)))
        except records.ShorterThanHeader:
            self._too_short = name

    def ends_the_input(self, name: bytes) -> bool:
        """Whether the file just read was shorter than its header, where TF1 stops for good."""
        return name == self._too_short
