"""TF1's RandomShuffleQueue: each row leaves from a random slot of a pool."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tensorflow import functional_cond
from tf1compat.data._arguments import Seeds, as_written, check_dataset, seeds_for
from tf1compat.data._producers import draws, permute

_MOST_SPARE_ROWS = 256


def shuffle_queue(
    dataset: tf.data.Dataset, capacity: int, min_after_dequeue: int, seed: int | None = None
) -> tf.data.Dataset:
    """The rows of `dataset` in the order that a RandomShuffleQueue could give.

    Args:
        dataset: The rows to enqueue.
        capacity: The pool never holds more rows than this.
        min_after_dequeue: The pool never holds fewer, until the input ends.
        seed: Gives one fixed order. It is TF1's very order if the dataset knows its length, and
            that is at most `min_after_dequeue`; beyond that, TF1's order depended on timing.
    """
    return shuffle_for_batches(dataset, capacity, min_after_dequeue, seed, batch_size=1)


def shuffle_for_batches(
    dataset: tf.data.Dataset, capacity: int, minimum: int, seed: int | None, batch_size: int
) -> tf.data.Dataset:
    """`shuffle_queue`, with room in the pool for a whole batch above the minimum."""
    check_dataset("dataset", dataset)
    if not 0 <= minimum < capacity:
        raise ValueError(
            f"min_after_dequeue must be >= 0 and below capacity {capacity}, not {minimum}"
        )
    pool, seeds = pool_size(capacity, minimum, batch_size), seeds_for(seed)
    if seeds is None:
        return dataset.shuffle(pool)
    length = dataset.cardinality()
    return shuffle_seeded(dataset, pool, seeds, (length >= 0) & (length <= minimum))


def pool_size(capacity: int, minimum: int, batch_size: int) -> int:
    """A fixed size within the range that TF1's pool moved in.

    It stays near the minimum, because a pool is filled before its first row leaves.
    """
    spare = max(batch_size, min((capacity - minimum + 1) // 2, _MOST_SPARE_ROWS))
    return min(minimum + spare, capacity)


def shuffle_seeded(
    rows: tf.data.Dataset, pool: int, seeds: Seeds, is_short: tf.Tensor | None
) -> tf.data.Dataset:
    """One fixed order. `is_short` tells whether the input ends before a first row may leave."""
    pooled = rows.shuffle(pool, hash(seeds) % 2**31, reshuffle_each_iteration=False)
    dense = all(isinstance(spec, tf.TensorSpec) for spec in tf.nest.flatten(rows.element_spec))
    if is_short is None or not dense:
        return pooled
    if tf.executing_eagerly():
        return _drain(rows, pool, seeds) if is_short else pooled
    choices = [tf.data.experimental.to_variant(d) for d in (_drain(rows, pool, seeds), pooled)]
    variant = functional_cond(is_short, lambda: choices[0], lambda: choices[1])
    return tf.data.experimental.from_variant(variant, rows.element_spec)


def _drain(rows: tf.data.Dataset, pool: int, seeds: Seeds) -> tf.data.Dataset:
    """Empties a closed queue as TF1 does: take a random slot, and move the last row into it."""
    specs = rows.element_spec

    def box(*row: Any) -> tuple[tf.Tensor, ...]:
        return tuple(tf.io.serialize_tensor(part) for part in tf.nest.flatten(row))

    def unbox(*boxes: tf.Tensor) -> Any:
        parts = [
            tf.ensure_shape(tf.io.parse_tensor(boxed, spec.dtype), spec.shape)
            for boxed, spec in zip(boxes, tf.nest.flatten(specs), strict=True)
        ]
        return tf.nest.pack_sequence_as(specs, parts)

    def take_slot(state: Any, draw: tf.Tensor) -> Any:
        slots, size = state
        slot = draw % size
        # The taken row goes to the vacated end, so the order builds up there, backwards.
        pair = tf.stack([slot, size - 1])
        swapped = tf.gather(slots, pair[::-1])
        return tf.tensor_scatter_nd_update(slots, pair[:, None], swapped), size - 1

    def reorder(*boxes: tf.Tensor) -> tuple[tf.Tensor, ...]:
        size = tf.size(boxes[0], tf.int64)
        variant = tf.raw_ops.RandomDataset(
            seed=seeds[0], seed2=seeds[1], output_types=[tf.int64], output_shapes=[[]]
        )
        numbers = tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))
        order, _ = numbers.take(size).reduce((tf.range(size), size), as_written(take_slot))
        return tuple(tf.gather(boxed, order[::-1]) for boxed in boxes)

    everything = rows.map(as_written(box)).batch(pool)
    return everything.map(as_written(reorder)).unbatch().map(as_written(unbox))


def shuffle_chunks(chunks: tf.data.Dataset, minimum: int, entropy: int | None) -> tf.data.Dataset:
    """A shuffle queue that takes a whole chunk of rows in, then lets out all above `minimum`.

    The elements are tuples of tensors whose rows have fixed shapes.
    """
    empty = tuple(
        tf.zeros([0, *spec.shape.as_list()[1:]], spec.dtype) for spec in chunks.element_spec
    )

    def exchange(pool: Any, element: Any) -> Any:
        (chunk, kept), draw = element
        pool = [tf.concat(pair, 0) for pair in zip(pool, chunk, strict=True)]
        order = permute(tf.range(tf.shape(pool[0])[0]), (draw, 0), 0)
        return tuple(
            tuple(tf.gather(part, indices) for part in pool)
            for indices in (order[:kept], order[kept:])
        )

    filling = tf.data.Dataset.zip((chunks, tf.data.Dataset.from_tensors(minimum).repeat()))
    steps = filling.concatenate(tf.data.Dataset.from_tensors((empty, 0)))
    return tf.data.Dataset.zip((steps, draws(entropy))).scan(empty, as_written(exchange))
