"""What TF 1.15 built for the functions of `tf.nn`."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds import gradients
from tf1compat._tf.seeds.counter import Built
from tf1compat._tf.seeds.rules import (
    OPS,
    captures,
    conversion,
    has_tensors,
    inputs,
    is_tensor,
    rule_for,
    shape_of,
    static_value,
)

_SCALAR = tf.TensorShape([])


@rule_for(f"{OPS}.nn_ops:dropout_v2")
def _dropout(x: Any, rate: Any, noise_shape: Any) -> Built:
    if static_value(rate) == 0:
        return Built(conversion(x), gradients=lambda index: 0)
    shape = shape_of(x)
    if noise_shape is None:
        noise = shape
        noise_ops = 1 if shape.is_fully_defined() else 1 + captures(x)
    else:
        noise_ops = 0 if is_tensor(noise_shape) else inputs(noise_shape)
        noise = _noise_shape(noise_shape)
    before = conversion(x) + conversion(rate) + noise_ops + 2
    total = inputs(x, rate, noise_shape) + 14

    def gradient(index: int) -> int:
        products = gradients.of_product(shape, noise) + gradients.of_product(shape, _SCALAR)
        return products + 2 * gradients.gate(2)

    return Built(total, before, gradient)


def _noise_shape(sizes: Any) -> tf.TensorShape:
    if is_tensor(sizes) or has_tensors(sizes):
        return tf.TensorShape(None)
    return tf.TensorShape(sizes)


@rule_for(f"{OPS}.nn_impl:moments")
def _moments(x: Any, axes: Any, keep_dims: Any, keepdims: Any) -> Built:
    shape, squeezes = shape_of(x), not (keep_dims or keepdims)
    casts = 3 if x.dtype == tf.float16 else 0

    def gradient(index: int) -> int:
        summed = np.ravel(static_value(axes)).tolist()
        count = squeezes * gradients.RESHAPE + gradients.of_mean(shape, summed)
        if index == 0:
            return count
        mean = gradients.kept(shape, summed)
        return count + gradients.of_squared_difference(shape, mean) + gradients.gate(2)

    total = inputs(x, axes) + conversion(axes) + 4 + 2 * squeezes + casts
    return Built(total, gradients=gradient)


@rule_for(f"{OPS}.nn_impl:fused_batch_norm")
def _fused_batch_norm(
    x: Any, scale: Any, offset: Any, mean: Any, variance: Any, is_training: Any
) -> Built:
    # Training took two empty constants, where tf-keras now passes the moving averages.
    statistics = (None, None) if is_training else (mean, variance)
    return Built(inputs(x, scale, offset, *statistics) + 1)
