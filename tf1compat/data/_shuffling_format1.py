"""The shuffles of position format 1, whose pool stays near `min_after_dequeue`.

Stored checkpoints depend on every stage and size here, so none of them may change.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat.data._arguments import Seeds, as_written, repeated, seed_from
from tf1compat.data._exact_order import exact_if_short
from tf1compat.data._grouping import no_rows
from tf1compat.data._producers import draws, permute

_MOST_SPARE_ROWS = 256
_LARGEST_ROW_BYTES = 1024
_MOST_COPIES_PER_ROW = 16
_SMALLEST_STEP = 16


def pool_size(capacity: int, minimum: int, batch_size: int) -> int:
    """The fixed size of the pool."""
    spare = max(batch_size, min((capacity - minimum + 1) // 2, _MOST_SPARE_ROWS))
    return min(minimum + spare, capacity)


def shuffle_rows(
    rows: tf.data.Dataset, pool: int, seeds: Seeds | None, entropy: Any, is_short: tf.Tensor | None
) -> tf.data.Dataset:
    """The rows, through a pool of fixed size."""
    if seeds is None:
        return rows.shuffle(pool, entropy)
    pooled = rows.shuffle(pool, seed_from(seeds), reshuffle_each_iteration=False)
    return exact_if_short(rows, seeds, is_short, lambda boxes: boxes.batch(pool), pooled)


def chunk_size(capacity: int, pool: int, row_bytes: int | None) -> int | None:
    """How many rows a step of `shuffle_chunks` takes, or None if rows are shuffled one by one."""
    step = min(capacity - pool, pool)
    is_small = row_bytes is not None and row_bytes <= _LARGEST_ROW_BYTES
    return step if is_small and step >= max(_SMALLEST_STEP, pool // _MOST_COPIES_PER_ROW) else None


def shuffle_chunks(chunks: tf.data.Dataset, minimum: int, entropy: int | None) -> tf.data.Dataset:
    """A shuffle queue that takes a whole chunk of rows in, then lets out all above `minimum`.

    The elements are tuples of tensors whose rows have fixed shapes.
    """
    empty = no_rows(chunks.element_spec)

    def exchange(pool: Any, element: Any) -> Any:
        (chunk, kept), draw = element
        pool = [tf.concat(pair, 0) for pair in zip(pool, chunk, strict=True)]
        order = permute(tf.range(tf.shape(pool[0])[0]), (draw, 0), 0)
        return tuple(
            tuple(tf.gather(part, indices) for part in pool)
            for indices in (order[:kept], order[kept:])
        )

    filling = tf.data.Dataset.zip((chunks, repeated(minimum)))
    steps = filling.concatenate(tf.data.Dataset.from_tensors((empty, 0)))
    return tf.data.Dataset.zip((steps, draws(entropy))).scan(empty, as_written(exchange))
