"""The attention of Vinyals et al. (2015), for `AttentionCellWrapper` and `attention_decoder`."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ._base import width
from ._linear import linear


def attention_keys(
    memory: tf.Tensor, size: int, kernel_name: str, v_name: str, dtype: tf.DType | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """The keys of a memory of shape [batch, time, depth], and the vector that scores them."""
    # Checkpoints hold the kernel as that of a 1x1 convolution.
    kernel = tf.get_variable(kernel_name, [1, 1, width(memory), size], dtype)
    keys = tf.tensordot(memory, tf.reshape(kernel, [width(memory), size]), 1)
    return keys, tf.get_variable(v_name, [size], dtype)


def attend(query: Any, keys: tf.Tensor, v: tf.Tensor, memory: tf.Tensor) -> tf.Tensor:
    """The mean of `memory` over time, weighted by how well each key suits `query`, a state."""
    projected = linear(query, width(v), bias=True)
    weights = tf.nn.softmax(tf.reduce_sum(v * tf.tanh(keys + projected[:, None]), 2))
    return tf.reduce_sum(weights[:, :, None] * memory, 1)
