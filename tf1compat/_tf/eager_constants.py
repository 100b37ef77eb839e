"""Lets a TF1 graph use eager tensors that were made before it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private


@contextlib.contextmanager
def as_constants(graph: tf.Graph) -> Iterator[None]:
    """A block in which an op of `graph` takes an eager tensor as a constant, and does not raise."""
    owner = private.lookup("eager_tensor")
    stock = owner.__tf_tensor__

    def convert(tensor: tf.Tensor, dtype: Any = None, name: str | None = None) -> tf.Tensor:
        is_ours = not tf.executing_eagerly() and tf.compat.v1.get_default_graph() is graph
        if not (is_ours and tensor.dtype.is_numpy_compatible):
            return stock(tensor, dtype, name)
        return tf.convert_to_tensor(tf.constant(tensor.numpy(), tensor.dtype), dtype, name=name)

    owner.__tf_tensor__ = convert
    try:
        yield
    finally:
        owner.__tf_tensor__ = stock
