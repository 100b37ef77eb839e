"""Ops whose successors have other argument names, or give their nodes other default names.

The node names matter to scripts that fetch or freeze by name.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias


def pack(values: Any, axis: int = 0, name: str = "pack") -> tf.Tensor:
    """`tf.stack`."""
    return tf.stack(values, axis, name)


def unpack(value: Any, num: int | None = None, axis: int = 0, name: str = "unpack") -> list:
    """`tf.unstack`."""
    return tf.unstack(value, num, axis, name)


def select(condition: Any, t: Any, e: Any, name: str | None = None) -> tf.Tensor:
    """TF1's `tf.where`, in which a vector of conditions picks whole rows."""
    return tf.where(condition, t, e, name)


def batch_matmul(
    x: Any, y: Any, adj_x: bool | None = None, adj_y: bool | None = None, name: str | None = None
) -> tf.Tensor:
    """`tf.matmul` over the last two dimensions."""
    return tf.raw_ops.BatchMatMul(x=x, y=y, adj_x=adj_x, adj_y=adj_y, name=name)


def concat_v2(values: Any, axis: Any, name: str = "concat_v2") -> tf.Tensor:
    """`tf.concat`."""
    return tf.concat(values, axis, name)


def split_v(
    value: Any, size_splits: Any, split_dim: Any = 0, num: int | None = None, name: str = "split_v"
) -> list:
    """`tf.split`."""
    return tf.split(value, size_splits, split_dim, num, name)


def linear(
    args: Any, output_size: int, bias: bool, bias_start: float = 0.0, scope: Any = None
) -> tf.Tensor:
    """`rnn_cell._linear`: one dense layer over the joined `args`, with the old variable names."""
    joined = tf.concat(tf.nest.flatten(args), 1)
    with tf.variable_scope(scope or "Linear"):
        output = joined @ tf.get_variable("Matrix", [joined.shape[1], output_size], joined.dtype)
        if bias:
            start = tf.constant_initializer(bias_start)
            output += tf.get_variable("Bias", [output_size], joined.dtype, start)
    return output


SHIMS = [
    Alias("tensorflow.pack", pack, "tf.stack"),
    Alias("tensorflow.unpack", unpack, "tf.unstack"),
    Alias("tensorflow.select", select, "tf.where"),
    Alias("tensorflow.batch_matmul", batch_matmul, "tf.matmul"),
    Alias("tensorflow.concat_v2", concat_v2, "tf.concat"),
    Alias("tensorflow.split_v", split_v, "tf.split"),
    Alias("tensorflow.nn.rnn_cell._linear", linear, "tf.keras.layers.Dense"),
]
