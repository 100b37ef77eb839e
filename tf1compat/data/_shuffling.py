"""TF1's RandomShuffleQueue, as it mixes behind a model that is slower than its input."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat.data import _grouping, _shuffling_format1
from tf1compat.data._arguments import (
    Seeds,
    as_written,
    check_dataset,
    repeated,
    seed_from,
    seeds_for,
)
from tf1compat.data._cluster import cluster_seed
from tf1compat.data._exact_order import exact_if_short
from tf1compat.data._pool import ARRIVALS_PER_DEPARTURE, Pool, Prefetch, mix_chunks, mix_rows
from tf1compat.data._positions import is_format1, marked, resumable
from tf1compat.data._producers import draws

# A pool is filled at once if that takes only so many rows or batches, or such a part of its
# minimum, more than the first batch needs anyway.
_FEW_ROWS = 128
_FEW_BATCHES = ARRIVALS_PER_DEPARTURE  # A growing pool would need as many for its second batch.
_PART_OF_MINIMUM = 0.25


def shuffle_queue(
    dataset: tf.data.Dataset, capacity: int, min_after_dequeue: int, seed: int | None = None
) -> tf.data.Dataset:
    """The rows of `dataset`, mixed as by a full RandomShuffleQueue.

    Args:
        dataset: The rows to enqueue.
        capacity: The pool grows to this many rows, while the first ones are already leaving.
        min_after_dequeue: The pool never holds fewer, until the input ends.
        seed: Gives one fixed order. It is TF1's exact order if the dataset knows its length, and
            that is at most `min_after_dequeue`; beyond that, TF1's order depended on timing.

    Returns:
        The same rows. None leaves `capacity` or more places early.
    """
    return shuffle_for_batches(dataset, capacity, min_after_dequeue, seeds_for(seed), batch_size=1)


def shuffle_for_batches(
    dataset: tf.data.Dataset, capacity: int, minimum: int, seeds: Seeds | None, batch_size: int
) -> tf.data.Dataset:
    """`shuffle_queue`, which lets a whole batch out before its pool starts to grow."""
    check_dataset("dataset", dataset)
    if not 0 <= minimum < capacity:
        raise ValueError(
            f"min_after_dequeue must be >= 0 and below capacity {capacity}, not {minimum}"
        )
    pool = Pool(int(capacity), int(minimum), int(batch_size))

    def build(rows: tf.data.Dataset) -> tf.data.Dataset:
        length = rows.cardinality()
        is_short = (length >= 0) & (length <= minimum)
        if is_format1():
            size = _shuffling_format1.pool_size(capacity, minimum, batch_size)
            return _shuffling_format1.shuffle_rows(rows, size, seeds, None, is_short)
        if not grows(pool):
            return marked(shuffle_rows(rows, pool, seeds, is_short=is_short))
        # tf.distribute cannot shard by file through a scan, so it shards by position.
        mixed = shuffle_rows(rows, pool, seeds, cluster_seed(), is_short)
        return marked(_with_length(mixed, length))

    return resumable(build, dataset)


def _with_length(rows: tf.data.Dataset, length: tf.Tensor) -> tf.data.Dataset:
    """Declares the cardinality, which `len` and Keras ask for and a filter hides."""
    if not tf.executing_eagerly() or length == tf.data.UNKNOWN_CARDINALITY:
        return rows
    counted = rows.apply(tf.data.experimental.assert_cardinality(length))
    # After a row has failed, the assertion raises at every call beyond the end, on which
    # `ignore_errors` would spin. A zip ends for good.
    return tf.data.Dataset.zip((counted,)).map(as_written(lambda row: row))


def shuffle_rows(
    rows: tf.data.Dataset,
    pool: Pool,
    seeds: Seeds | None,
    entropy: int | tf.Tensor | None = None,
    is_short: tf.Tensor | None = None,
    row_bytes: int | None = None,
    ahead: Prefetch | None = tf.data.Dataset.prefetch,
) -> tf.data.Dataset:
    """Shuffles elements of any kind. It loses none of them when the input raises.

    Args:
        rows: The elements.
        pool: The queue's sizes.
        seeds: Give one fixed order.
        entropy: Without `seeds`, what each iterator's new order is drawn from.
        is_short: Whether the input ends before a first row may leave.
        row_bytes: The size of a typical row that holds strings, if it is known.
        ahead: What reads the input ahead of the consumer, if anything may.
    """
    if grows(pool):
        mixed = mix_rows(rows, pool, pool_keys(seeds, entropy), row_bytes, ahead)
    elif seeds is None:
        mixed = rows.shuffle(pool.capacity, entropy)
    else:
        mixed = rows.shuffle(pool.capacity, seed_from(seeds), reshuffle_each_iteration=False)
    return mixed if seeds is None else unless_short(mixed, rows, pool, seeds, is_short)


def unless_short(
    mixed: tf.data.Dataset,
    rows: tf.data.Dataset,
    pool: Pool,
    seeds: Seeds,
    is_short: tf.Tensor | None,
    in_chunks: bool = False,
) -> tf.data.Dataset:
    """`mixed`, or the rows in TF1's own order if they end before a first one may leave."""

    def collect(boxes: tf.data.Dataset) -> tf.data.Dataset:
        return _grouping.batch(boxes, pool.minimum + 1, pad=False, allow_smaller=True)

    return exact_if_short(rows, seeds, is_short, collect, mixed, pool.batch * in_chunks)


def shuffle_chunks(
    chunks: tf.data.Dataset, pool: Pool, seeds: Seeds | None, entropy: int | tf.Tensor | None = None
) -> tf.data.Dataset:
    """`shuffle_rows` from chunks to chunks: tuples of tensors with small rows of static shapes.

    If the pool `grows`, seeds give the same order as they do there.
    """
    return mix_chunks(chunks, pool, pool_keys(seeds, entropy))


def grows(pool: Pool) -> bool:
    """Whether rows leave before the pool is full, because filling it would delay them."""
    slight = max(_FEW_ROWS, _FEW_BATCHES * pool.batch, _PART_OF_MINIMUM * pool.minimum)
    return pool.capacity - pool.minimum > slight


def pool_keys(seeds: Seeds | None, entropy: int | tf.Tensor | None) -> tf.data.Dataset:
    """The endless random seeds from which a pool chooses its slots."""
    if seeds is None:
        return draws(entropy)
    return repeated(tf.constant(seed_from(seeds), tf.int64))
