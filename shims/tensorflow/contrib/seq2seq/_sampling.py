"""Random draws. With a seed, they are those of `tf.distributions`."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


def bernoulli_sample(
    probs: Any = None,
    logits: Any = None,
    dtype: tf.DType = tf.int32,
    sample_shape: Any = (),
    seed: int | None = None,
) -> tf.Tensor:
    """Draws ones with the probabilities `probs`, or `sigmoid(logits)`."""
    return tf.distributions.Bernoulli(logits, probs, dtype).sample(sample_shape, seed)


def categorical_sample(
    logits: Any, dtype: tf.DType = tf.int32, sample_shape: Any = (), seed: int | None = None
) -> tf.Tensor:
    """Draws indices into the last axis of `logits`."""
    return tf.distributions.Categorical(logits, dtype=dtype).sample(sample_shape, seed)
