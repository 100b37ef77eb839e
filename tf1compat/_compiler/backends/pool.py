"""A Session's shuffle pool for chunks, which lives in variables and is changed in place.

It gives the order of `data._pool`, whose pool is copied at each step so that a checkpoint holds it.
"""

from __future__ import annotations

from typing import TypeAlias

import tensorflow.compat.v2 as tf

from tf1compat._tf import datasets
from tf1compat.data._arguments import as_written
from tf1compat.data._pool import Pool, choose_slots, earlier_in_same_slot
from tf1compat.data._producers import permute

Dataset: TypeAlias = tf.data.Dataset


def mix_in_place(chunks: Dataset, pool: Pool, keys: Dataset) -> Dataset:
    """Chunks of the same rows, which have static shapes. The first of `keys` is the random seed."""

    def mix(key: tf.Tensor) -> Dataset:
        held = _HeldRows(chunks.element_spec, pool, key)
        leaving = datasets.map_dataset(chunks, held.exchange)
        return leaving.concatenate(Dataset.range(1).flat_map(as_written(held.drain)))

    return keys.take(1).flat_map(as_written(mix))


class _HeldRows:
    """The variables of one iterator. They have a spare slot, for rows that leave at once."""

    def __init__(self, specs: tuple[tf.TensorSpec, ...], pool: Pool, key: tf.Tensor) -> None:
        self._specs, self._pool, self._key = specs, pool, key
        self._arrived = datasets.new_variable(tf.constant(0, tf.int64))
        # The system gives this memory page by page, as the pool grows.
        self._columns = [
            datasets.new_variable(
                tf.raw_ops.Empty(shape=[pool.capacity + 1, *spec.shape[1:]], dtype=spec.dtype)
            )
            for spec in specs
        ]

    def exchange(self, *chunk: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """Lets the rows take their slots in turn, and returns those that they replace."""
        first, count = self._count(), tf.shape(chunk[0], tf.int64)[0]
        tf.raw_ops.AssignVariableOp(resource=self._arrived, value=first + count)
        slots, replaces = choose_slots(self._pool, first, count, self._key)
        earlier = earlier_in_same_slot(slots)
        replacing = tf.where(replaces)[:, 0]
        # A few rows are replaced by a later one of the same chunk.
        sources = tf.gather(earlier, replacing)
        places = tf.where(sources >= 0)
        passing = tf.gather_nd(sources, places)
        spare = tf.fill(tf.shape(passing), self._pool.capacity)
        targets = tf.tensor_scatter_nd_update(slots, passing[:, None], spare)
        leaving = self._rows(tf.gather(slots, replacing))
        for column, part in zip(self._columns, chunk, strict=True):
            tf.raw_ops.ResourceScatterUpdate(resource=column, indices=targets, updates=part)
        return tuple(
            tf.tensor_scatter_nd_update(rows, places, tf.gather(part, passing))
            for rows, part in zip(leaving, chunk, strict=True)
        )

    def drain(self, _: tf.Tensor) -> Dataset:
        """The rows that are left at the end, a batch at a time."""
        size = tf.cast(self._pool.size_after(self._count()), tf.int32)
        order = Dataset.from_tensor_slices(permute(tf.range(size), (self._key, 1), 0))
        return datasets.map_dataset(order.batch(max(self._pool.batch, 32)), self._rows)

    def _count(self) -> tf.Tensor:
        return tf.ensure_shape(
            tf.raw_ops.ReadVariableOp(resource=self._arrived, dtype=tf.int64), []
        )

    def _rows(self, slots: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return tuple(
            tf.ensure_shape(
                tf.raw_ops.ResourceGather(resource=column, indices=slots, dtype=spec.dtype),
                [None, *spec.shape[1:]],
            )
            for column, spec in zip(self._columns, self._specs, strict=True)
        )
