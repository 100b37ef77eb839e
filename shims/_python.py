"""Small helpers that `tensorflow.python` dropped without a successor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf


def scalar() -> tf.TensorShape:
    """The shape of a scalar."""
    return tf.TensorShape([])


def vector(length: int | None) -> tf.TensorShape:
    """The shape of a vector."""
    return tf.TensorShape([length])


def matrix(rows: int | None, cols: int | None) -> tf.TensorShape:
    """The shape of a matrix."""
    return tf.TensorShape([rows, cols])


def static_shape(x: tf.Tensor | None) -> tuple[int | None, ...] | None:
    """The static shape of `x` as a tuple, or None where even the rank is unknown."""
    if x is None or x.shape.rank is None:
        return None
    return tuple(x.shape.as_list())


def RegisterShape(op_type: str) -> Callable[[Any], Any]:
    """A decorator for a Python shape function. As on TF 1.15, only the C++ one is ever called."""
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be a string, not {op_type!r}")
    return lambda shape_function: shape_function
