"""Cross-entropy over lists of time steps, and one model for each bucket of lengths."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["model_with_buckets", "sequence_loss", "sequence_loss_by_example"]

Steps = Sequence[tf.Tensor]
LossFunction = Callable[..., tf.Tensor]


def sequence_loss_by_example(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """The weighted cross-entropy of each sequence in the batch.

    Args:
        logits: For each step, scores of shape [batch, symbols].
        targets: For each step, the right symbols.
        weights: For each step, the weight of each row.
        average_across_timesteps: Whether to divide by the sum of each sequence's weights.
        softmax_loss_function: Takes `labels` and `logits`, in place of the softmax.
        name: The name scope.
    """
    if not len(logits) == len(targets) == len(weights):
        counts = len(logits), len(targets), len(weights)
        raise ValueError(f"logits, targets and weights must have the same length, not {counts}")
    with tf.name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        losses = tf.add_n([
            _step_loss(softmax_loss_function, labels, scores) * weight
            for scores, labels, weight in zip(logits, targets, weights, strict=True)
        ])  # fmt: skip
        return losses / (tf.add_n(list(weights)) + 1e-12) if average_across_timesteps else losses


def sequence_loss(
    logits: Steps,
    targets: Steps,
    weights: Steps,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: LossFunction | None = None,
    name: str | None = None,
) -> tf.Tensor:
    """The mean or the sum of `sequence_loss_by_example` over the batch."""
    with tf.name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = tf.reduce_sum(
            sequence_loss_by_example(
                logits, targets, weights, average_across_timesteps, softmax_loss_function
            )
        )
        rows = tf.cast(tf.shape(targets[0])[0], total.dtype)
        return total / rows if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    targets: Steps,
    weights: Steps,
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[[Steps, Steps], tuple[Steps, Any]],
    softmax_loss_function: LossFunction | None = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Steps], list[tf.Tensor]]:
    """Builds `seq2seq` once for each pair of input and output lengths, with shared variables.

    Returns:
        The outputs of each bucket, and the loss of each.
    """
    longest_input, longest_output = buckets[-1]
    for argument, steps, needed in (
        ("encoder_inputs", encoder_inputs, longest_input),
        ("targets", targets, longest_output),
        ("weights", weights, longest_output),
    ):
        if len(steps) < needed:
            raise ValueError(f"{argument} has {len(steps)} steps; the last bucket needs {needed}")

    loss = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Steps] = []
    losses = []
    values = [*encoder_inputs, *decoder_inputs, *targets, *weights]
    with tf.name_scope(name, "model_with_buckets", values):
        for read, written in buckets:
            with tf.variable_scope(tf.get_variable_scope(), reuse=bool(outputs) or None):
                logits, _ = seq2seq(encoder_inputs[:read], decoder_inputs[:written])
                wanted = targets[:written], weights[:written]
                outputs.append(logits)
                losses.append(loss(logits, *wanted, softmax_loss_function=softmax_loss_function))
    return outputs, losses


def _step_loss(function: LossFunction | None, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    if function is None:
        labels = tf.reshape(labels, [-1])
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    # Early releases passed the two by position, in either order, and called the logits `inputs`.
    parameters = inspect.signature(function).parameters
    is_early = "inputs" in parameters and "logits" not in parameters
    return function(labels=labels, **{"inputs" if is_early else "logits": logits})
