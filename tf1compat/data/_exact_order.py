"""TF1's exact order for a seeded RandomShuffleQueue whose input ends before a row may leave."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import functional_cond
from tf1compat.data._arguments import Seeds, as_written

_Collect = Callable[[tf.data.Dataset], tf.data.Dataset]


def exact_if_short(
    rows: tf.data.Dataset,
    seeds: Seeds,
    is_short: tf.Tensor | None,
    collect: _Collect,
    otherwise: tf.data.Dataset,
    chunk: int = 0,
) -> tf.data.Dataset:
    """The rows in TF1's order if `is_short`, in chunks of this size unless it is 0.

    `collect` makes one batch of a short input.
    """
    dense = all(isinstance(spec, tf.TensorSpec) for spec in tf.nest.flatten(rows.element_spec))
    if is_short is None or not dense:
        return otherwise

    def in_order() -> tf.data.Dataset:
        drained = _drain(rows, seeds, collect)
        return drained.batch(chunk) if chunk else drained

    if tf.executing_eagerly():
        return in_order() if is_short else otherwise
    exact, other = map(tf.data.experimental.to_variant, (in_order(), otherwise))
    variant = functional_cond(is_short, lambda: exact, lambda: other)
    return tf.data.experimental.from_variant(variant, (otherwise if chunk else rows).element_spec)


def _drain(rows: tf.data.Dataset, seeds: Seeds, collect: _Collect) -> tf.data.Dataset:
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

    everything = collect(rows.map(as_written(box)))
    return everything.map(as_written(reorder)).unbatch().map(as_written(unbox))
