"""The private state of `tf.train.AdamOptimizer`, which contrib's variants of it build on."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from tf1compat._tf.api_modules import UnsupportedTensorFlowError


class AdamState(NamedTuple):
    """The scalars of one step, named and ordered as the ApplyAdam op takes them."""

    beta1_power: tf.Tensor
    beta2_power: tf.Tensor
    lr: tf.Tensor
    beta1: tf.Tensor
    beta2: tf.Tensor
    epsilon: tf.Tensor


def adam_state(adam: Any, dtype: tf.DType) -> AdamState:
    """The scalars of the step that `adam.apply_gradients` is building."""
    try:
        rates = adam._lr_t, adam._beta1_t, adam._beta2_t, adam._epsilon_t
        values = *adam._get_beta_accumulators(), *rates
    except AttributeError as error:
        raise UnsupportedTensorFlowError(f"AdamOptimizer.{error.name}") from None
    return AdamState(*(tf.cast(value, dtype.base_dtype) for value in values))
