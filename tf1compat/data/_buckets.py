"""`tf.contrib.training`'s bucketing: batches of rows that belong together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat.data import _batching
from tf1compat.data._arguments import as_written, check_dataset, check_positive


def bucket(
    dataset: tf.data.Dataset,
    batch_size: int | Sequence[int],
    num_buckets: int,
    *,
    capacity: int = 32,
    shapes: Sequence[Any] | None = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
) -> tf.data.Dataset:
    """Batches the rows of each bucket on their own.

    Args:
        dataset: Pairs of a bucket's number and a row. A row with no such bucket is dropped.
        batch_size: Rows per batch, or a list with a size for each bucket.
        num_buckets: How many buckets there are.
        capacity: How many batches are prepared ahead.
        shapes, dynamic_pad, allow_smaller_final_batch: As in `batch`.

    Returns:
        Pairs of a bucket's number and a batch, in the order in which the batches fill.
    """
    check_dataset("dataset", dataset)
    check_positive("num_buckets", num_buckets)
    check_positive("capacity", capacity)
    sizes = list(batch_size) if isinstance(batch_size, Sequence) else [batch_size] * num_buckets
    if len(sizes) != num_buckets:
        raise ValueError(f"batch_size has {len(sizes)} entries, for {num_buckets} buckets")
    for size in sizes:
        check_positive("batch_size", size)

    pairs = dataset.map(as_written(lambda which, row: (_scalar(which), row)))
    pairs = pairs.filter(as_written(lambda which, _: (which >= 0) & (which < num_buckets)))
    pairs = _batching.rows_of(pairs, False, None if shapes is None else [[], *shapes], dynamic_pad)
    batches = _batching.bucket(
        pairs, lambda which, _: which, sizes, dynamic_pad, allow_smaller_final_batch
    )
    return batches.map(as_written(lambda which, batch: (which[0], batch))).prefetch(capacity)


def bucket_by_sequence_length(
    dataset: tf.data.Dataset,
    batch_size: int | Sequence[int],
    bucket_boundaries: Sequence[int],
    *,
    shapes: Sequence[Any] | None = None,
    **options: Any,
) -> tf.data.Dataset:
    """Batches rows of similar length.

    Args:
        dataset: Pairs of a length and a row.
        bucket_boundaries: Increasing lengths. Each is the first that its bucket does not take, and
            one more bucket takes the rest.
        batch_size, shapes, **options: As in `bucket`.

    Returns:
        Pairs of a batch's lengths and the batch.
    """
    check_dataset("dataset", dataset)
    boundaries = list(bucket_boundaries)
    if not boundaries or boundaries != sorted(set(boundaries)):
        raise ValueError(f"bucket_boundaries must be increasing and not empty, not {boundaries}")

    def with_bucket(length: tf.Tensor, row: Any) -> Any:
        length = _scalar(length)
        return tf.math.count_nonzero(length >= boundaries), (length, row)

    batches = bucket(
        dataset.map(as_written(with_bucket)),
        batch_size,
        len(boundaries) + 1,
        shapes=None if shapes is None else [[], *shapes],
        **options,
    )
    return batches.map(as_written(lambda _, pair: pair))


def _scalar(number: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tf.cast(number, tf.int32), [])
