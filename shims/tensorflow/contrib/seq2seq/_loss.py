"""The weighted cross-entropy of a batch of sequences."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from ..rnn._base import dimension, warn_unused
from ._checks import as_tensor

__all__ = ["sequence_loss"]


def sequence_loss(
    logits: tf.Tensor,
    targets: tf.Tensor,
    weights: tf.Tensor,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Callable[..., tf.Tensor] | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """The weighted cross-entropy of each step, reduced over time, the batch, both or neither.

    An average divides by the sum of the weights. A "sum" divides by how many of them are not zero.

    Args:
        logits: Scores of shape [batch, time, symbols].
        targets: The right symbols, of shape [batch, time].
        weights: Of shape [batch, time], and usually a mask of the padding.
        average_across_timesteps: Whether to average over time.
        average_across_batch: Whether to average over the batch.
        sum_over_timesteps: Whether to sum over time.
        sum_over_batch: Whether to sum over the batch.
        softmax_loss_function: Takes flat `labels` and `logits`, in place of the softmax.
        name: The name scope.
    """
    averaged = average_across_batch, average_across_timesteps
    summed = sum_over_batch, sum_over_timesteps
    for axis, is_averaged, is_summed in zip(("batch", "timesteps"), averaged, summed, strict=True):
        if is_summed and is_averaged:
            raise ValueError(f"sum_over_{axis} needs average_across_{axis}=False")
        if is_summed and any(averaged):
            warn_unused(sequence_loss, f"sum_over_{axis}, beside an average,")
    axes = [axis for axis in (0, 1) if (averaged if any(averaged) else summed)[axis]]
    loss_function = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits

    with tf.name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits = as_tensor("logits", logits, 3)
        targets = as_tensor("targets", targets, 2)
        weights = as_tensor("weights", weights, 2)
        flat_logits = tf.reshape(logits, [-1, dimension(logits, 2)])
        losses = loss_function(labels=tf.reshape(targets, [-1]), logits=flat_logits)
        losses *= tf.reshape(weights, [-1])
        if len(axes) == 2:
            total = tf.reduce_sum(losses)
        else:
            losses = tf.reshape(losses, [dimension(logits, 0), dimension(logits, 1)])
            if not axes:
                return losses
            total = tf.reduce_sum(losses, axes)
        counted = weights if any(averaged) else tf.cast(tf.not_equal(weights, 0), total.dtype)
        return tf.div_no_nan(total, tf.reduce_sum(counted, axes))
