"""How readers built their datasets when position format 1 was written.

A checkpoint of an iterator follows the structure of its dataset, so this must not change.
"""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import functional_cond
from tf1compat.data._arguments import as_written, repeated
from tf1compat.data._files import cut, is_longer, size_of

TFRECORD_KEYS_AT_ONCE = 16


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
        is_last = is_last.concatenate(tf.data.Dataset.from_tensors(True))
        blocks = tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.string))
        return tf.data.Dataset.zip((repeated(name), blocks, is_last))

    return filenames.flat_map(as_written(blocks_of))
