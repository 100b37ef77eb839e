"""Checks of the arguments that several classes take."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf


def check_layer(name: str, layer: Any) -> None:
    """Raises TypeError unless `layer` is None or a layer, of any of TensorFlow's families."""
    if layer is not None and not (callable(layer) and hasattr(layer, "compute_output_shape")):
        raise TypeError(f"{name} must be a Layer, such as tf.layers.Dense, not {layer!r}")


def as_tensor(name: str, value: Any, rank: int, dtype: tf.DType | None = None) -> tf.Tensor:
    """`value` as a tensor, which must be known to have this rank."""
    tensor = tf.convert_to_tensor(value, dtype, name)
    if tensor.shape.rank != rank:
        raise ValueError(f"{name} must have rank {rank}, but its shape is {tensor.shape}")
    return tensor


def as_embedding_fn(embedding: Any) -> Callable[[tf.Tensor], Any]:
    """A function from ids to inputs, given either that or the table to look them up in."""
    if callable(embedding):
        return embedding
    return functools.partial(tf.nn.embedding_lookup, embedding)
