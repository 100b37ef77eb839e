"""The bytes of files, block by block.

tf.data's own text and fixed-length sources differ from TF1's readers: one drops carriage returns
inside a line, the other rejects a file with a partial last record. So those readers cut their
records from raw blocks, which is also faster than handling each record on its own.

Nothing here nests a function in a per-file dataset, which would be instantiated anew for each file.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tensorflow import functional_cond
from tf1compat.data._arguments import as_written

BLOCK_BYTES = 2**20
_LARGEST_FILE_BITS = 44
_STRING = tf.TensorSpec([], tf.string)


def read_blocks(filenames: tf.data.Dataset, block_bytes: int) -> tf.data.Dataset:
    """Elements of (file name, block, whether it is the file's last). An empty file gives one."""

    def blocks_of(name: tf.Tensor) -> tf.data.Dataset:
        def whole() -> tuple[tf.Tensor, tf.Tensor]:
            blocks = tf.data.Dataset.from_tensors(tf.io.read_file(name))
            return tf.data.experimental.to_variant(blocks), tf.constant(1, tf.int64)

        def in_parts() -> tuple[tf.Tensor, tf.Tensor]:
            size = size_of(name)
            full_blocks = (size - 1) // block_bytes
            body = full_blocks * block_bytes
            blocks = cut(name, block_bytes, footer=size - body)
            blocks = blocks.concatenate(cut(name, size - body, header=body))
            return tf.data.experimental.to_variant(blocks), full_blocks + 1

        variant, count = functional_cond(is_longer(name, block_bytes), in_parts, whole)
        is_last = tf.data.Dataset.from_tensors(False).repeat(count - 1)
        return tf.data.Dataset.zip(
            (
                tf.data.Dataset.from_tensors(name).repeat(),
                tf.data.experimental.from_variant(variant, _STRING),
                is_last.concatenate(tf.data.Dataset.from_tensors(True)),
            )
        )

    return filenames.flat_map(as_written(blocks_of))


def cut(name: tf.Tensor, length: Any, header: Any = 0, footer: Any = 0) -> tf.data.Dataset:
    variant = tf.raw_ops.FixedLengthRecordDatasetV2(
        filenames=name,
        header_bytes=header,
        record_bytes=length,
        footer_bytes=footer,
        buffer_size=length,
        compression_type="",
    )
    return tf.data.experimental.from_variant(variant, _STRING)


def is_longer(name: tf.Tensor, size: Any) -> tf.Tensor:
    """Whether a byte is left before a footer of `size` bytes. False if the file is unreadable."""
    no = tf.data.Dataset.from_tensors((False, ""))
    one_attempt = tf.data.Dataset.zip(
        (tf.data.Dataset.from_tensors(True), cut(name, 1, footer=size))
    )
    return one_attempt.ignore_errors().concatenate(no).take(1).get_single_element()[0]


def size_of(name: tf.Tensor) -> tf.Tensor:
    """The size of a file that is not empty, by bisection: TensorFlow has no op that tells it."""

    def settle_bit(below: tf.Tensor, bit: tf.Tensor) -> tf.Tensor:
        return tf.where(is_longer(name, below + bit), below + bit, below)

    bits = [2**power for power in reversed(range(_LARGEST_FILE_BITS))]
    dataset = tf.data.Dataset.from_tensor_slices(tf.constant(bits, tf.int64))
    return dataset.reduce(tf.constant(0, tf.int64), as_written(settle_bit)) + 1
