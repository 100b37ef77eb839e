"""The bytes of files, block by block.

tf.data's own text and fixed-length sources differ from TF1's readers: one drops carriage returns
inside a line, the other rejects a file with a partial last record. So those readers cut their
records from raw blocks, which is also faster than handling each record on its own.

Nothing here nests a function in a per-file dataset, which would be instantiated anew for each file.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import functional_cond, strings_from
from tf1compat.data._arguments import as_written, repeated

BLOCK_BYTES = 2**20
# Reading this many blocks at once takes less time than finding a file's size.
_MOST_BLOCKS_AT_ONCE = 16
_COMPARED_BYTES = 4096
_LARGEST_FILE_BITS = 44


def read_blocks(filenames: tf.data.Dataset, block_bytes: int) -> tf.data.Dataset:
    """Elements of (file name, block, whether it is the file's last). The last block is empty.

    An op can only read a range whose size it knows. So each file is read as it was when its turn
    came, and then once more from there, if the same file has grown by then.
    """

    def visits(name: tf.Tensor) -> tf.data.Dataset:
        size, tail = _measure(name, tf.constant(0, tf.int64), block_bytes)
        is_second_visit = tf.data.Dataset.from_tensor_slices([False, True])
        return tf.data.Dataset.zip((repeated((name, size, tail)), is_second_visit))

    def blocks_of(file: Any, is_second_visit: tf.Tensor) -> tf.data.Dataset:
        name, size, tail = file
        start, size, tail = functional_cond(
            is_second_visit,
            lambda: (size, *_appended(name, size, tail, block_bytes)),
            lambda: (tf.zeros_like(size), size, tail),
        )
        count = (size - start - length_of(tail)) // block_bytes
        body = cut(name, block_bytes, header=start, footer=length_of(tail)).take(count)
        starts = tf.range(0, length_of(tail), block_bytes)
        rest = tf.strings.substr([tail], starts, tf.zeros_like(starts) + block_bytes)
        blocks = body.concatenate(tf.data.Dataset.from_tensor_slices(tf.reshape(rest, [-1])))
        marked = tf.data.Dataset.zip((repeated(name), blocks, repeated(False)))
        end = tf.data.Dataset.from_tensors((name, "", True))
        return marked.concatenate(end.take(tf.cast(is_second_visit, tf.int64)))

    return filenames.flat_map(as_written(visits)).flat_map(as_written(blocks_of))


def _measure(name: tf.Tensor, start: tf.Tensor, block_bytes: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The size of a file, and its tail, which begins a whole number of blocks after `start`."""

    def whole() -> tuple[tf.Tensor, tf.Tensor]:
        contents = tf.io.read_file(name)
        return length_of(contents), tf.strings.substr(contents, start, length_of(contents) - start)

    def in_parts() -> tuple[tf.Tensor, tf.Tensor]:
        size = size_of(name)
        # The tail is long enough to recognise the file by.
        length = tf.minimum((size - start) % block_bytes + block_bytes, size - start)
        return size, cut(name, length, header=size - length).get_single_element()

    return functional_cond(is_longer(name, _MOST_BLOCKS_AT_ONCE * block_bytes), in_parts, whole)


def _appended(
    name: tf.Tensor, size: tf.Tensor, tail: tf.Tensor, block_bytes: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """The new size and tail of a file that has grown. A file that has been replaced has not."""

    def unchanged() -> tuple[tf.Tensor, tf.Tensor]:
        return size, tf.constant("")

    def if_same_file() -> tuple[tf.Tensor, tf.Tensor]:
        new_size, new_tail = _measure(name, size, block_bytes)
        compared = tf.minimum(length_of(tail), _COMPARED_BYTES)
        old_end = cut(name, 1, header=size - compared).take(compared).batch(_COMPARED_BYTES)
        found = tf.strings.reduce_join(_first(old_end, tf.constant([], tf.string)))
        is_same = tf.equal(found, tf.strings.substr(tail, length_of(tail) - compared, compared))
        return tf.where(is_same, new_size, size), tf.where(is_same, new_tail, "")

    return functional_cond(is_longer(name, size), if_same_file, unchanged)


def _first(dataset: tf.data.Dataset, default: Any) -> Any:
    elements = dataset.concatenate(tf.data.Dataset.from_tensors(default))
    return elements.take(1).get_single_element()


def length_of(text: tf.Tensor) -> tf.Tensor:
    """The number of bytes in each string, as int64."""
    return tf.cast(tf.strings.length(text), tf.int64)


def cut(name: tf.Tensor, length: Any, header: Any = 0, footer: Any = 0) -> tf.data.Dataset:
    """Blocks of one length, which must fill the file between its header and its footer."""
    variant = tf.raw_ops.FixedLengthRecordDatasetV2(
        filenames=name,
        header_bytes=header,
        record_bytes=length,
        footer_bytes=footer,
        buffer_size=length,
        compression_type="",
    )
    return strings_from(variant)


def is_longer(name: tf.Tensor, size: Any) -> tf.Tensor:
    """Whether a byte is left before a footer of `size` bytes. False if the file is unreadable."""
    attempt = tf.data.Dataset.zip((tf.data.Dataset.from_tensors(True), cut(name, 1, footer=size)))
    return _first(attempt.ignore_errors(), default=(False, ""))[0]


def size_of(name: tf.Tensor) -> tf.Tensor:
    """The size of a file that is not empty, by bisection: TensorFlow has no op that tells it."""

    def settle_bit(below: tf.Tensor, bit: tf.Tensor) -> tf.Tensor:
        return tf.where(is_longer(name, below + bit), below + bit, below)

    bits = [2**power for power in reversed(range(_LARGEST_FILE_BITS))]
    dataset = tf.data.Dataset.from_tensor_slices(tf.constant(bits, tf.int64))
    return dataset.reduce(tf.constant(0, tf.int64), as_written(settle_bit)) + 1
