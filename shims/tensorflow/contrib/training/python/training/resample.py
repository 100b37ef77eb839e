"""`tf.contrib.training.resample_at_rate` and `weighted_resample`: Poisson resampling of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from tf1compat._tf import learn

__all__ = ["resample_at_rate", "weighted_resample"]


def resample_at_rate(
    inputs: Sequence[Any],
    rates: Any,
    scope: Any = None,
    seed: int | None = None,
    back_prop: bool = False,
) -> list[tf.Tensor]:
    """Repeats each row of `inputs` a random number of times, `rates[row]` on average."""
    with tf.name_scope(scope, "resample_at_rate", [*inputs, rates]):
        counts = tf.random_poisson(tf.convert_to_tensor(rates, name="rates"), (), seed=seed)
        rows = _repeat_range(tf.cast(counts, tf.int32))
        outputs = [tf.gather(tensor, rows) for tensor in inputs]
        return outputs if back_prop else [tf.stop_gradient(tensor) for tensor in outputs]


def weighted_resample(
    inputs: Sequence[Any],
    weights: Any,
    overall_rate: Any,
    scope: Any = None,
    mean_decay: float = 0.999,
    seed: int | None = None,
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Resamples rows in proportion to `weights`, at `overall_rate` on average.

    The weights are measured against their moving average, which decays by `mean_decay`.

    Returns:
        The resampled inputs, and the rate at which each of their rows was drawn.
    """
    with tf.name_scope(scope, "weighted_resample", inputs) as name_scope:
        weights = tf.convert_to_tensor(weights)
        with tf.variable_scope(scope, "estimate_mean", inputs):
            estimate = tf.get_local_variable(
                "estimated_mean", dtype=weights.dtype, initializer=tf.zeros([], weights.dtype)
            )
            mean = learn.assign_moving_average(estimate, tf.reduce_mean(weights), mean_decay)
        rates = weights * overall_rate / mean
        drawn_at, *outputs = resample_at_rate([rates, *inputs], rates, name_scope, seed)
    return outputs, drawn_at


def _repeat_range(counts: Any, name: str | None = None) -> tf.Tensor:
    """For the counts [2, 0, 1], the indices [0, 0, 2]."""
    counts = tf.reshape(counts, [-1])
    return tf.repeat(tf.range(tf.size(counts)), counts, name=name)


SHIMS = [
    Alias(
        "tensorflow.contrib.training.python.training.resample",
        __name__,
        "tf.random.poisson with tf.repeat",
    )
]
