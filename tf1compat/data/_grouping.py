"""Batching that loses no row when the input raises an error.

`Dataset.batch`, `padded_batch` and `rebatch` drop the rows that they have collected. These forms
pass the error on and keep the rows, for a consumer that goes on to the end.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.datasets import map_dataset
from tf1compat.data._arguments import as_written, repeated

# With fewer rows in a chunk, handling them one by one costs less than a step of a scan.
SMALLEST_CHUNK = 16


def dequeue_many(
    rows: tf.data.Dataset, size: Any, pad: bool, allow_smaller: bool, threads: int = 1
) -> tf.data.Dataset:
    """What repeated `dequeue_many` calls return, or with `allow_smaller`, `dequeue_up_to`.

    This is the plain form, for an input that cannot raise or whose first error is its end.
    """
    specs = tf.nest.flatten(rows.element_spec)
    if not pad or all(is_sparse(spec) or spec.shape.is_fully_defined() for spec in specs):
        return rows.batch(size, not allow_smaller, threads if threads > 1 else None)
    if not any(map(is_sparse, specs)):
        return rows.padded_batch(size, drop_remainder=not allow_smaller)

    # `padded_batch` refuses SparseTensors, so each component is batched on its own.
    def batch_window(*windows: Any) -> tf.data.Dataset:
        parts = [dequeue_many(w, size, pad, allow_smaller) for w in tf.nest.flatten(windows)]
        return tf.data.Dataset.zip(tf.nest.pack_sequence_as(rows.element_spec, parts))

    return rows.window(size).flat_map(as_written(batch_window))


def batch(
    rows: tf.data.Dataset,
    size: int,
    pad: bool,
    allow_smaller: bool,
    next_size: Callable[[], tf.Tensor] | None = None,
) -> tf.data.Dataset:
    """`dequeue_many`, keeping the rows of an unfinished batch when the input raises.

    With `next_size`, each batch has as many rows as that function says, up to `size`.
    """

    def batch_window(_: tf.Tensor, window: tf.data.Dataset) -> tf.data.Dataset:
        return dequeue_many(map_dataset(window, lambda _, row: row), size, pad, allow_smaller)

    def keys_of_one_batch(_: tf.Tensor) -> tf.data.Dataset:
        count = next_size() if next_size else tf.constant(size, tf.int64)
        return tf.data.Dataset.from_tensor_slices(tf.fill([count], count))

    # The key is the size. tf.data skips the call of a function that only returns an argument, so
    # each row brings its key along. The keys of each batch do take a call, which a cancellation
    # fails: `group_by_window` would otherwise read for ever once `batch_window` has been cancelled.
    keys = repeated(0).flat_map(as_written(keys_of_one_batch))
    first = as_written(lambda key, *_: key)
    return tf.data.Dataset.zip((keys, rows)).group_by_window(
        first, as_written(batch_window), window_size_func=first
    )


def rebatch(chunks: tf.data.Dataset, size: int, allow_smaller: bool) -> tf.data.Dataset:
    """`batch` of the rows in `chunks`: tuples of tensors whose rows have static shapes."""
    length = chunks.element_spec[0].shape.as_list()[0]
    if length is not None and length < SMALLEST_CHUNK:
        return batch(chunks.unbatch(), size, False, allow_smaller)
    whole_batches = regroup(chunks, lambda _, arrived: arrived - arrived % size)
    # Until the last group, `Dataset.rebatch` holds no row while it asks for more.
    return map_dataset(whole_batches, lambda group, _: group).rebatch(size, not allow_smaller)


def regroup(
    chunks: tf.data.Dataset, release: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
) -> tf.data.Dataset:
    """Holds rows back and passes them on in groups. Each row is copied once.

    Args:
        chunks: Tuples of tensors whose rows have static shapes.
        release: Is given how many rows have been passed on and how many have arrived, and returns
            how many are to have been passed on now: no more, or all the earlier chunks at least.

    Returns:
        Pairs of a group and whether it is the last. Only the last group may be empty.
    """
    specs = chunks.element_spec
    shapes = [tf.TensorShape([None]).concatenate(spec.shape[1:]) for spec in specs]

    def step(state: Any, element: Any) -> Any:
        (lists, released, arrived), (chunk, is_last) = state, element
        total = arrived + tf.shape(chunk[0], tf.int64)[0]
        due = tf.where(is_last, total, release(released, total))
        is_due, cut = (due > released) | is_last, tf.maximum(due - arrived, 0)
        count = tf.raw_ops.TensorListLength(input_handle=lists[0])
        leaving = count * tf.cast(is_due, tf.int32)
        pairs = list(zip(lists, chunk, shapes, strict=True))
        group = tuple(
            _concat(_append(held, leaving, part[:cut]), part.dtype, shape)
            for held, part, shape in pairs
        )
        lists = tuple(_append(held, count - leaving, part[cut:]) for held, part, _ in pairs)
        return (lists, due, total), (is_due, (group, is_last))

    lists = tuple(
        tf.raw_ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=spec.dtype)
        for spec in specs
    )
    zero = tf.constant(0, tf.int64)
    marked = tf.data.Dataset.zip((chunks, repeated(False)))
    ended = map_dataset(tf.data.Dataset.range(1), lambda _: (no_rows(specs), True))
    steps = marked.concatenate(ended).scan((lists, zero, zero), as_written(step))
    return map_dataset(steps.filter(as_written(lambda is_due, _: is_due)), lambda _, pair: pair)


def no_rows(specs: tuple[tf.TensorSpec, ...]) -> tuple[tf.Tensor, ...]:
    """An empty chunk."""
    return tuple(
        tf.reshape(blank([], spec.dtype), [1])[:0]
        if spec.dtype == tf.variant
        else tf.zeros([0, *spec.shape.as_list()[1:]], spec.dtype)
        for spec in specs
    )


def blank(shape: Any, dtype: tf.DType) -> tf.Tensor:
    """Zeros, or for a scalar variant, an Optional without a value."""
    return tf.raw_ops.OptionalNone() if dtype == tf.variant else tf.zeros(shape, dtype)


def is_sparse(spec: tf.TypeSpec) -> bool:
    """Whether the component is a SparseTensor."""
    return isinstance(spec, tf.SparseTensorSpec)


def _append(tensors: tf.Tensor, kept: tf.Tensor, last: tf.Tensor) -> tf.Tensor:
    """A TensorList of the first `kept` of `tensors`, and then `last`."""
    head = tf.raw_ops.TensorListResize(input_handle=tensors, size=kept)
    return tf.raw_ops.TensorListPushBack(input_handle=head, tensor=last)


def _concat(tensors: tf.Tensor, dtype: tf.DType, shape: tf.TensorShape) -> tf.Tensor:
    joined, _ = tf.raw_ops.TensorListConcat(
        input_handle=tensors, element_dtype=dtype, element_shape=shape
    )
    joined.set_shape(shape)
    return joined
