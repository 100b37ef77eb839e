"""How readers built their datasets when position format 1 was written.

A checkpoint of an iterator follows the structure of its dataset, so this must not change.
"""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._tf.datasets import functional_cond
from tf1compat.data._arguments import as_written
from tf1compat.data._files import cut, is_longer, size_of

TFRECORD_KEYS_AT_ONCE = 16
_STRING = tf.TensorSpec([], tf.string)


def is_wanted() -> bool:
    """Whether datasets must be able to resume from a position in format 1."""
    return _config.current().position_format == 1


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
