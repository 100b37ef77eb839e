"""`tf.contrib.training.stratified_sample` and `rejection_sample`: batches of the rows that a
random draw accepts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

__all__ = ["rejection_sample", "stratified_sample"]

_UNREACHABLE = "A class that never occurs cannot have a share. The input's shares and the targets:"


def rejection_sample(
    tensors: Sequence[Any],
    accept_prob_fn: Callable[[list[tf.Tensor]], Any],
    batch_size: Any,
    queue_threads: int = 1,
    enqueue_many: bool = False,
    prebatch_capacity: int = 16,
    prebatch_threads: int = 1,
    runtime_checks: bool = False,
    name: str | None = None,
) -> list[tf.Tensor]:
    """Batches rows, keeping each with the probability that `accept_prob_fn(row)` gives.

    With `enqueue_many`, `tensors` hold several rows, and a queue of `prebatch_capacity` rows hands
    them on one by one. `runtime_checks` makes a probability outside 0..1 an error.
    """
    _check_list(tensors)
    with tf.variable_scope(name, "rejection_sample", tensors):
        row = [tf.convert_to_tensor_or_sparse_tensor(tensor) for tensor in tensors]
        if enqueue_many:
            _row_count(row)
            single = tf.train.batch(row, 1, prebatch_threads, prebatch_capacity, enqueue_many=True)
            row = [tf.squeeze(tensor, [0]) for tensor in tf.nest.flatten(single)]
        chance = accept_prob_fn(row)
        if runtime_checks:
            checks = [tf.assert_less_equal(0.0, chance), tf.assert_less_equal(chance, 1.0)]
            chance = _after(checks, chance, "prob_with_checks")
        keep = tf.random_uniform([]) < chance
        return tf.nest.flatten(tf.train.maybe_batch(row, keep, batch_size, queue_threads))


def stratified_sample(
    tensors: Sequence[Any],
    labels: Any,
    target_probs: Any,
    batch_size: Any,
    init_probs: Any = None,
    enqueue_many: bool = False,
    queue_capacity: int = 16,
    threads_per_queue: int = 1,
    name: str | None = None,
) -> tuple[list[tf.Tensor], tf.Tensor]:
    """Batches rows, dropping some so that the classes occur in the wanted shares.

    Args:
        tensors: One row, or several with `enqueue_many`.
        labels: The class of each row, counted from 0.
        target_probs: The wanted share of each class.
        batch_size: The rows in a batch.
        init_probs: Each class's share of the input. By default the variable "class_count" keeps
            an estimate.
        enqueue_many: Whether the first dimension of `tensors` and `labels` counts rows.
        queue_capacity: The rows in the queue.
        threads_per_queue: The threads that fill it.
        name: The name scope.

    Returns:
        The list of batched tensors, and their labels.
    """
    _check_list(tensors)
    with tf.name_scope(name, "stratified_sample", [*tensors, labels]):
        rows = [tf.convert_to_tensor(tensor) for tensor in tensors]
        labels = tf.convert_to_tensor(labels)
        if not enqueue_many:
            rows, labels = [tensor[tf.newaxis] for tensor in rows], labels[tf.newaxis]
        wanted = tf.convert_to_tensor(target_probs, tf.float32)
        if init_probs is None:
            found = _estimate_data_distribution(labels, _class_count([wanted]))
        else:
            found = tf.convert_to_tensor(init_probs, tf.float32)
        rows, labels, (found, wanted) = _verify_input(rows, labels, [found, wanted])

        # The class that is scarcest for its target keeps all its rows.
        reachable = tf.reduce_all((found > 0) | tf.equal(wanted, 0))
        check = tf.Assert(reachable, [_UNREACHABLE, found, wanted])
        ratios = _after([check], tf.div_no_nan(wanted, found))
        chances = tf.gather(ratios / tf.reduce_max(ratios), labels)
        keep = tf.random_uniform(tf.shape(labels)) < chances
        *batch, batch_labels = tf.nest.flatten(
            tf.train.maybe_batch(
                [*rows, labels], keep, batch_size, threads_per_queue, queue_capacity, True
            )
        )
    return batch, batch_labels


def _check_list(tensors: Any) -> None:
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"tensors must be a list, not {tensors!r}")


def _estimate_data_distribution(
    labels: tf.Tensor, num_classes: int, smoothing_constant: int = 10
) -> tf.Tensor:
    """Each class's share of all the labels so far, where each count starts above zero."""
    counts = tf.Variable(
        [smoothing_constant] * num_classes, False, name="class_count", dtype=tf.int64
    )
    seen = tf.reduce_sum(tf.one_hot(labels, num_classes, dtype=tf.int64), 0)
    # The cast makes a copy, which other threads cannot change between the sum and the division.
    totals = tf.cast(counts.assign_add(seen, use_locking=True), tf.float64)
    return tf.cast(totals / tf.reduce_sum(totals), tf.float32)


def _verify_input(
    tensor_list: list[tf.Tensor], labels: tf.Tensor, probs_list: list[tf.Tensor]
) -> tuple[list[tf.Tensor], tf.Tensor, list[tf.Tensor]]:
    """The arguments, checked now as far as their shapes allow, and again when they run."""
    classes = _class_count(probs_list)
    labels.shape.assert_has_rank(1)
    _row_count([*tensor_list, labels])
    in_range = [
        tf.assert_non_negative(labels),
        tf.assert_less(labels, tf.cast(classes, labels.dtype)),
    ]
    count = tf.shape(labels)[0]
    return (
        [_after([tf.assert_equal(tf.shape(tensor)[0], count)], tensor) for tensor in tensor_list],
        _after(in_range, labels),
        [_as_distribution(shares) for shares in probs_list],
    )


def _as_distribution(shares: tf.Tensor) -> tf.Tensor:
    message = "These shares are negative, or do not add up to 1:"
    is_valid = tf.reduce_all(shares >= 0) & (tf.abs(tf.reduce_sum(shares) - 1) < 1e-6)
    return _after([tf.Assert(is_valid, [message, shares])], shares)


def _class_count(distributions: list[tf.Tensor]) -> int:
    shapes = [shares.shape for shares in distributions]
    if any(s.rank != 1 or not s.is_fully_defined() or s != shapes[0] for s in shapes):
        raise ValueError(f"Probabilities must be vectors of one known length, not {shapes}")
    return shapes[0].as_list()[0]


def _row_count(tensors: list[tf.Tensor]) -> tf.TensorShape:
    """The first dimension that the tensors share. Raises ValueError if there is none."""
    count = tf.TensorShape([None])
    for tensor in tensors:
        count = count.merge_with(tensor.shape.with_rank_at_least(1)[:1])
    return count


def _after(checks: list[Any], tensor: Any, name: str | None = None) -> tf.Tensor:
    with tf.control_dependencies(checks):
        return tf.identity(tensor, name)


SHIMS = [
    Alias(
        "tensorflow.contrib.training.python.training.sampling_ops",
        __name__,
        "tf.data.Dataset.filter or tf.data.Dataset.rejection_resample",
    )
]
