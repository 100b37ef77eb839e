"""TF1's readers: from a dataset of file names to a dataset of (key, record) pairs."""

from __future__ import annotations

import abc
import dataclasses
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import map_dataset, tfrecord_dataset
from tf1compat.data import _files_format1
from tf1compat.data._arguments import as_written, check_dataset, check_positive, repeated
from tf1compat.data._files import BLOCK_BYTES, length_of, read_blocks
from tf1compat.data._positions import is_format1, resumable

TFRECORD_FRAMING_BYTES = 16


class Reader(abc.ABC):
    """The base class of the readers."""

    def read(self, queue: tf.data.Dataset, *, keys: bool = True) -> tf.data.Dataset:
        """Reads files record by record.

        Args:
            queue: The file names, usually from `string_input_producer`.
            keys: Whether to build the keys. Reading is faster without them.

        Returns:
            A (key, record) pair for each record, or without `keys`, the bare record.
        """
        check_dataset("queue", queue)
        return resumable(lambda names: self._rows(names, keys), queue)

    def read_up_to(
        self, queue: tf.data.Dataset, num_records: int, *, keys: bool = True
    ) -> tf.data.Dataset:
        """Reads files several records at a time.

        Args:
            queue, keys: As in `read`.
            num_records: The most records in one element.

        Returns:
            What `read` returns, in vectors. The last vector of each file may be shorter.
        """
        check_dataset("queue", queue)
        check_positive("num_records", num_records)
        return resumable(lambda names: self._chunks(names, num_records, keys), queue)

    @abc.abstractmethod
    def _rows(self, names: tf.data.Dataset, keys: bool) -> tf.data.Dataset: ...

    @abc.abstractmethod
    def _chunks(self, names: tf.data.Dataset, size: int, keys: bool) -> tf.data.Dataset: ...


class _NameReader(Reader):
    """A reader that makes one record of each name."""

    @abc.abstractmethod
    def _record(self, name: tf.Tensor) -> tf.Tensor: ...

    def _rows(self, names: tf.data.Dataset, keys: bool) -> tf.data.Dataset:
        return names.map(
            as_written(lambda name: (name, self._record(name)) if keys else self._record(name))
        )

    def _chunks(self, names: tf.data.Dataset, size: int, keys: bool) -> tf.data.Dataset:
        return self._rows(names, keys).batch(1)


@dataclasses.dataclass(frozen=True)
class WholeFileReader(_NameReader):
    """Each file is one record, and its name is the key."""

    def _record(self, name: tf.Tensor) -> tf.Tensor:
        return tf.io.read_file(name)


@dataclasses.dataclass(frozen=True)
class IdentityReader(_NameReader):
    """Each name is both key and record."""

    def _record(self, name: tf.Tensor) -> tf.Tensor:
        return name


@dataclasses.dataclass(frozen=True)
class TFRecordReader(Reader):
    """Reads TFRecord files. A key is "name:offset", counted in uncompressed bytes.

    Args:
        options: A `tf.io.TFRecordOptions`, "GZIP" or "ZLIB" for compressed files.
    """

    options: Any = None

    def _records(self, name: tf.Tensor) -> tf.data.Dataset:
        compression = tf.io.TFRecordOptions.get_compression_type_string(self.options)
        return tfrecord_dataset(name, compression)

    def _rows(self, names: tf.data.Dataset, keys: bool) -> tf.data.Dataset:
        if not keys:
            return names.flat_map(as_written(self._records))
        if is_format1():
            return self._chunks(names, _files_format1.TFRECORD_KEYS_AT_ONCE, keys).unbatch()

        # A chunk would take its records with it on an error, and might be of any size.
        def named(name: tf.Tensor) -> tf.data.Dataset:
            framing = tf.constant(TFRECORD_FRAMING_BYTES, tf.int64)

            def place(offset: tf.Tensor, record: tf.Tensor) -> Any:
                return offset + length_of(record) + framing, (_keys(name, offset), record)

            return self._records(name).scan(tf.constant(0, tf.int64), as_written(place))

        return names.flat_map(as_written(named))

    def _chunks(self, names: tf.data.Dataset, size: int, keys: bool) -> tf.data.Dataset:
        if not keys:
            return names.flat_map(as_written(lambda name: self._records(name).batch(size)))

        def numbered(name: tf.Tensor) -> tf.data.Dataset:
            chunks = self._records(name).batch(size).enumerate()
            return tf.data.Dataset.zip((repeated(name), chunks))

        def add_keys(offset: tf.Tensor, element: Any) -> Any:
            name, (number, records) = element
            offset = offset * tf.sign(number)
            lengths = length_of(records) + TFRECORD_FRAMING_BYTES
            offsets = offset + tf.cumsum(lengths, exclusive=True)
            return offset + tf.reduce_sum(lengths), (_keys(name, offsets), records)

        chunks = names.flat_map(as_written(numbered))
        return chunks.scan(tf.constant(0, tf.int64), as_written(add_keys))


@dataclasses.dataclass(frozen=True)
class BlockReader(Reader):
    """A reader that cuts its records from raw blocks of a file."""

    _small_files: bool = dataclasses.field(default=False, repr=False, kw_only=True)

    @abc.abstractmethod
    def _cut(self, names: tf.data.Dataset) -> tf.data.Dataset:
        """Elements of (name, number of the first record, records, whether the file ends)."""

    def _scan(self, names: tf.data.Dataset, size: int, start: Any, split: Any) -> tf.data.Dataset:
        """`split` over the files' blocks. After a file's last, its state is `start` again."""
        if self._small_files:
            files = map_dataset(names, lambda name: (name, tf.io.read_file(name), True))
            return map_dataset(files, lambda *block: split(start, block)[1])
        read = _files_format1.read_blocks if is_format1() else read_blocks
        return read(names, size).scan(start, as_written(split))

    def _blocks(self, names: tf.data.Dataset, keys: bool) -> tf.data.Dataset:
        """Vectors of records, of whatever length a block holds."""
        return map_dataset(
            self._cut(names), lambda name, first, records, _: _keyed(name, first, records, keys)
        )

    def _rows(self, names: tf.data.Dataset, keys: bool) -> tf.data.Dataset:
        return self._blocks(names, keys).unbatch()

    def _chunks(self, names: tf.data.Dataset, size: int, keys: bool) -> tf.data.Dataset:
        def hold_back(held: tf.Tensor, element: Any) -> Any:
            name, first, records, is_last = element
            records = tf.concat([held, records], 0)
            count = tf.size(records)
            ready = tf.where(is_last, count, count - count % size)
            first -= tf.size(held, tf.int64)
            return records[ready:], _keyed(name, first, _copy(records, 0, ready), keys)

        def regroup(*block: tf.Tensor) -> tf.data.Dataset:
            return tf.data.Dataset.from_tensor_slices(block if keys else block[0]).batch(size)

        blocks = self._cut(names).scan(tf.constant([], tf.string), as_written(hold_back))
        return blocks.flat_map(as_written(regroup))


@dataclasses.dataclass(frozen=True)
class TextLineReader(BlockReader):
    """Reads lines without their LF or CRLF. A key is "name:line", counted from 1.

    Args:
        skip_header_lines: How many lines to skip at the top of every file.
    """

    skip_header_lines: int | None = None

    def __post_init__(self) -> None:
        _check_not_negative(self, "skip_header_lines")

    def _cut(self, names: tf.data.Dataset) -> tf.data.Dataset:
        def split(state: Any, element: Any) -> Any:
            (unfinished, seen), (name, block, is_last) = state, element
            text = tf.strings.join([unfinished, block, tf.where(is_last, "\n", "")])
            text = tf.strings.regex_replace(text, "\r\n", "\n")
            pieces = tf.raw_ops.StringSplitV2(input=[text], sep="\n").values
            lines, unfinished = pieces[:-1], pieces[-1]
            # The newline added above makes a line only of text that is there.
            spurious = tf.logical_and(is_last, tf.reduce_all(tf.equal(lines[-1:], "")))
            count = tf.size(lines, tf.int64) - tf.cast(spurious, tf.int64)
            skipped = tf.clip_by_value((self.skip_header_lines or 0) - seen, 0, count)
            state = unfinished, (seen + count) * tf.cast(~is_last, tf.int64)
            return state, (name, seen + skipped + 1, _copy(lines, skipped, count), is_last)

        start = tf.constant(""), tf.constant(0, tf.int64)
        return self._scan(names, BLOCK_BYTES, start, split)


@dataclasses.dataclass(frozen=True)
class FixedLengthRecordReader(BlockReader):
    """Reads records of one size, and drops a partial last one. A key is "name:record", from 0.

    As in TF1, a file that is shorter than its header ends the whole input.

    Args:
        record_bytes: The size of a record.
        header_bytes: How much to skip at the start of every file.
        footer_bytes: How much to leave unread at the end of every file.
        hop_bytes: The distance from one record's start to the next. By default, `record_bytes`.
        encoding: "GZIP" or "ZLIB" for compressed files, each of which is unpacked whole in memory.
    """

    record_bytes: int
    header_bytes: int | None = None
    footer_bytes: int | None = None
    hop_bytes: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_positive("record_bytes", self.record_bytes)
        _check_not_negative(self, "header_bytes", "footer_bytes", "hop_bytes")
        if self.encoding not in (None, "", "GZIP", "ZLIB"):
            raise ValueError(f"encoding must be 'GZIP', 'ZLIB' or None, not {self.encoding!r}")

    def _cut(self, names: tf.data.Dataset) -> tf.data.Dataset:
        size, hop = self.record_bytes, self.hop_bytes or self.record_bytes
        header = self.header_bytes or 0
        start = tf.constant(""), tf.constant(header, tf.int64), tf.constant(0, tf.int64)

        def split(state: Any, element: Any) -> Any:
            (unread, offset, seen), (name, block, is_last) = state, element
            data = tf.strings.join([unread, block])
            length = length_of(data)
            count = tf.maximum((length - offset - size - (self.footer_bytes or 0)) // hop + 1, 0)
            starts = offset + hop * tf.range(count)
            records = tf.strings.substr([data], starts, tf.fill([count], tf.cast(size, tf.int64)))
            inside_header = is_last & tf.equal(seen, 0) & (offset > length)
            offset += hop * count
            used = tf.minimum(offset, length)
            going_on = tf.strings.substr(data, used, length - used), offset - used, seen + count
            state = tuple(tf.where(is_last, *pair) for pair in zip(start, going_on, strict=True))
            return state, (inside_header, (name, seen, records, is_last))

        def unpack(name: tf.Tensor) -> Any:
            return name, tf.io.decode_compressed(tf.io.read_file(name), self.encoding), True

        if self.encoding:
            cut = names.map(as_written(unpack)).scan(start, as_written(split))
        else:
            # Overlapping records take more room than the block that they come from.
            cut = self._scan(names, max(BLOCK_BYTES // size, 1) * min(hop, size), start, split)
        cut = cut.take_while(as_written(lambda inside_header, _: ~inside_header))
        return map_dataset(cut, lambda _, element: element)


def _copy(vector: tf.Tensor, start: Any, stop: Any) -> tf.Tensor:
    """`vector[start:stop]` in a buffer of its own: tf.data logs an error on unbatching a view."""
    return tf.gather(vector, tf.range(start, stop))


def _keys(name: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    return tf.strings.join([name, tf.strings.as_string(positions)], ":")


def _keyed(name: tf.Tensor, first: tf.Tensor, records: tf.Tensor, keys: bool) -> Any:
    records = tf.reshape(records, [-1])
    if not keys:
        return records
    return _keys(name, first + tf.range(tf.size(records, tf.int64))), records


def _check_not_negative(reader: Reader, *fields: str) -> None:
    for field in fields:
        if (getattr(reader, field) or 0) < 0:
            raise ValueError(f"{field} must be >= 0, not {getattr(reader, field)}")
