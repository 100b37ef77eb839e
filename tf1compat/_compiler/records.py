"""Reads the records of a file from one open handle, in Python.

No tf.data source reads raw bytes up to wherever a file ends by then. TF1's readers do, so they
finish a file that has been replaced or deleted, and they see what is appended to it. And tf.data's
sources go on after an error, which costs as much to prevent as reading a record does.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import os
import stat
from collections.abc import Generator, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import tfrecords
from tf1compat._diagnostics.log import quoted, warn_once
from tf1compat._tf import datasets
from tf1compat.data._files import BLOCK_BYTES
from tf1compat.data._readers import TFRECORD_FRAMING_BYTES, Reader

# A file of fewer bytes costs less to read than to hand over to a dataset.
FEW_BYTES = 2**16
_MOST_TFRECORDS = 4096
_SMALLEST_READ = 4096


class Block(NamedTuple):
    """One or more records of a file.

    Attributes:
        positions: What the records' keys give after the file's name.
        has_more: False if the file may end here, or may not have been written any further yet.
    """

    positions: Iterable[int]
    values: list[bytes]
    has_more: bool = False


class ShorterThanHeader(Exception):
    """The file ends inside its header, which TF1 treats as the end of the whole input."""


def read_blocks(reader: Reader, name: bytes, views: bool = False) -> Generator[Block, None, None]:
    """The records of a file, about `BLOCK_BYTES` at a time. Closing the generator closes the file.

    The end of the file is looked for only when the block after the last is asked for. With
    `views`, fixed-length records may be views of memory that TensorFlow can use in place.

    Raises:
        tf.errors.OpError: The file cannot be read.
        ShorterThanHeader: The file is too short for a fixed-length reader's header.
    """
    try:
        if isinstance(reader, data.TFRecordReader):
            yield from _tfrecords(name, reader)
        elif isinstance(reader, data.IdentityReader):
            yield Block((), [name])
        elif isinstance(reader, data.WholeFileReader):
            yield Block((), [_contents(name)])
        else:
            with _open(name, _AlignedFile if views else _LocalFile) as file:
                if isinstance(reader, data.TextLineReader):
                    blocks = _after_header(_lines(file), reader.skip_header_lines or 0, name)
                else:
                    assert isinstance(reader, data.FixedLengthRecordReader)
                    blocks = _fixed_length_records(file, reader)
                for block in blocks:
                    has_more = isinstance(file, _LocalFile) and file.unread > 0
                    yield block._replace(has_more=True) if has_more else block
    except UnicodeDecodeError:
        # TensorFlow fails to raise an error that quotes a name which is not UTF-8.
        raise tf.errors.NotFoundError(None, None, f"cannot read {name!r}") from None
    except OSError as error:
        raise tf.errors.UnknownError(None, None, f"{os.fsdecode(name)}; {error}") from None


def read_with_keys(reader: Reader, name: bytes) -> Iterator[list[np.ndarray]]:
    """`read_blocks`, with each block as a vector of keys and a vector of records."""
    for positions, values, _ in read_blocks(reader, name):
        yield [as_vector(keys_of(name, positions)), as_vector(values)]


def local_contents(name: bytes) -> bytes | None:
    """All of a regular local file; None for any other name, or if reading it fails."""
    with contextlib.suppress(OSError, tf.errors.OpError):
        if _local_status(name):
            with io.FileIO(name) as file:
                return file.readall()
    return None


def as_vector(records: list[bytes]) -> np.ndarray:
    """The records as TensorFlow holds a vector of strings."""
    return np.fromiter(records, object, len(records))


def as_matrix(records: list[bytes], size: int) -> np.ndarray:
    """The bytes of records of this size, in a row each. A single record is not copied."""
    joined = records[0] if len(records) == 1 else bytearray().join(records)
    return np.frombuffer(joined, np.uint8).reshape(-1, size)


def keys_of(name: bytes, positions: Iterable[int]) -> list[bytes]:
    """The keys of the records at these positions of a file. With none, the key is the name."""
    return [b"%s:%d" % (name, position) for position in positions] or [name]


def is_small(name: bytes, limit: int) -> bool:
    """Whether it is a regular local file of at most so many bytes."""
    try:
        status = _local_status(name)
    except tf.errors.OpError:
        return False
    return status is not None and status.st_size <= limit


class _LocalFile(io.FileIO):
    """A file without a buffer, which would remember an end that has moved since."""

    def __init__(self, name: bytes, size: int) -> None:
        super().__init__(name)
        self.size = self.unread = size

    def read(self, size: Any = -1) -> bytes:
        # Reserving a whole block would take longer than reading a small file.
        if self.unread >= 0:
            size = min(size, self.unread + _SMALLEST_READ)
        block = self._read(size)
        self.unread -= len(block)
        return block

    _read: Any = io.FileIO.read

    def read_at(self, offset: int, least: int) -> bytes:
        """A block from this offset on. It has at least so many bytes, if the file has them."""
        self.seek(offset)
        expected = min(max(self.size - offset, 0) + _SMALLEST_READ, BLOCK_BYTES)
        return super().read(max(expected if offset <= self.size else BLOCK_BYTES, least))


class _AlignedFile(_LocalFile):
    """Reads into memory that TensorFlow uses in place."""

    def _read(self, size: int) -> memoryview:
        memory = datasets.aligned_bytes(size).data
        return memory[: self.readinto(memory)]


def _local_status(name: bytes) -> os.stat_result | None:
    """The status of a regular local file. A pipe fails as in TF1, without a wait for its writer."""
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        return None
    if stat.S_ISFIFO(status.st_mode):
        cause = f"{os.fsdecode(name)} is a pipe, and TensorFlow's readers need to seek"
        raise tf.errors.InvalidArgumentError(None, None, cause)
    return status if stat.S_ISREG(status.st_mode) else None


def _open(name: bytes, kind: type[_LocalFile] = _LocalFile) -> BinaryIO:
    if status := _local_status(name):
        with contextlib.suppress(OSError):
            return kind(name, status.st_size)
    # For anything else, TensorFlow knows the file system or has the error that TF1 raised.
    return tf.io.gfile.GFile(name.decode(errors="replace"), "rb")


def _contents(name: bytes) -> bytes:
    if (contents := local_contents(name)) is not None:
        return contents
    with _open(name) as file:
        return b"".join(iter(lambda: file.read(BLOCK_BYTES), b""))


def _tfrecords(name: bytes, reader: data.TFRecordReader) -> Iterator[Block]:
    compression = tf.io.TFRecordOptions.get_compression_type_string(reader.options)
    with _open(name) as file:
        if isinstance(file, _LocalFile) and not compression:
            yield from _plain_tfrecords(file)
            return
    records, offset = datasets.tfrecord_iterator(name, compression), 0
    while True:
        values, size, error = _some_tfrecords(records)
        is_full = size >= BLOCK_BYTES or len(values) == _MOST_TFRECORDS
        if values:
            yield Block(_offsets(offset, values), values, is_full)
            offset += size + TFRECORD_FRAMING_BYTES * len(values)
        if error:
            raise error
        if not is_full:
            return


def _plain_tfrecords(file: _LocalFile) -> Iterator[Block]:
    offset, needed = 0, tfrecords.HEADER_BYTES
    # With the header after it, a large record tells how much to read next.
    while len(block := file.read_at(offset, needed + tfrecords.HEADER_BYTES)) >= needed:
        values, used, needed, is_corrupt = tfrecords.cut(block, _MOST_TFRECORDS)
        if values:
            yield Block(_offsets(offset, values), values, offset + used < file.size)
        offset += used
        if is_corrupt:
            raise tf.errors.DataLossError(None, None, f"corrupted record at {offset}")
    # TensorFlow takes a part of a header for the end of the file.
    if len(block) >= tfrecords.HEADER_BYTES:
        raise tf.errors.DataLossError(None, None, f"truncated record at {offset}")


def _some_tfrecords(file: Iterator[bytes]) -> tuple[list[bytes], int, Exception | None]:
    """The records of one block, their size, and the error that came after them."""
    values, size = [], 0
    try:
        for value in itertools.islice(file, _MOST_TFRECORDS):
            values.append(value)
            size += len(value)
            if size >= BLOCK_BYTES:
                break
    except tf.errors.OpError as error:
        return values, size, error
    return values, size, None


def _offsets(offset: int, values: list[bytes]) -> Iterator[int]:
    for value in values:
        yield offset
        offset += len(value) + TFRECORD_FRAMING_BYTES


def _lines(file: BinaryIO) -> Iterator[list[bytes]]:
    unfinished: list[bytes] = []
    while block := file.read(BLOCK_BYTES):
        unfinished.append(block)
        if b"\n" in block:
            text = b"".join(unfinished)
            lines = (text.replace(b"\r\n", b"\n") if b"\r" in text else text).split(b"\n")
            unfinished = [lines.pop()]
            yield lines
    if last := b"".join(unfinished).removesuffix(b"\r"):
        yield [last]


def _after_header(blocks: Iterable[list[bytes]], header_lines: int, name: bytes) -> Iterator[Block]:
    seen = 0
    for lines in blocks:
        skipped = max(header_lines - seen, 0)
        if skipped < len(lines):
            yield Block(range(seen + skipped + 1, seen + len(lines) + 1), lines[skipped:])
        elif not seen and len(lines) == 1 and b"\r" in lines[0]:
            warn_once(
                f"{quoted(name)} ends its lines with a bare carriage return (CR), so its reader "
                "skips all of it as one header line. Save it with LF or CRLF. [no-records]"
            )
        seen += len(lines)


def _fixed_length_records(file: BinaryIO, reader: data.FixedLengthRecordReader) -> Iterator[Block]:
    size, footer = reader.record_bytes, reader.footer_bytes or 0
    hop = reader.hop_bytes or size
    if not _skip(file, reader.header_bytes or 0):
        raise ShorterThanHeader
    # Overlapping records take more room than the bytes that they come from.
    span = (max(BLOCK_BYTES // max(size, hop), 1) - 1) * hop + size + footer
    unread, seen = b"", 0
    while block := file.read(span - len(unread)):
        unread = b"".join([unread, block]) if unread else block
        starts = range(0, len(unread) - size - footer + 1, hop)
        if starts:
            values, used = [unread[at : at + size] for at in starts], len(starts) * hop
            # What is left is copied first, since a py_func may edit a view of it in place.
            unread, gap = bytes(unread[used:]), used - len(unread)
            yield Block(range(seen, seen + len(starts)), values)
            seen += len(starts)
            if not _skip(file, gap):
                return


def _skip(file: BinaryIO, count: int) -> bool:
    """Reads past so many bytes. Returns whether the file had them."""
    while count > 0 and (skipped := len(file.read(min(count, BLOCK_BYTES)))):
        count -= skipped
    return count <= 0
