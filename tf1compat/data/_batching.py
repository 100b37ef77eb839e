"""TF1's batchers. Unlike `Dataset.batch`, they drop a short last batch unless told otherwise."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat.data._arguments import as_written, check_dataset, check_positive, seeds_for
from tf1compat.data._grouping import dequeue_many, is_sparse
from tf1compat.data._positions import resumable
from tf1compat.data._shuffling import shuffle_for_batches


def batch(
    dataset: tf.data.Dataset,
    batch_size: int,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Sequence[Any] | None = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
) -> tf.data.Dataset:
    """Batches rows in order.

    Args:
        dataset: Rows: tensors, SparseTensors, or tuples or dicts of them.
        batch_size: Rows per batch.
        num_threads: How many unpadded batches are assembled at once. Preprocessing gets its threads
            from `Dataset.map(..., num_parallel_calls=...)`.
        capacity: How many rows are prepared ahead, rounded up to whole batches.
        enqueue_many: Whether each element holds several rows, along its first axis.
        shapes: The shape of each component of a row (for a dict, in the order of its sorted keys).
            A row of another shape raises InvalidArgumentError.
        dynamic_pad: Pad unknown axes to the longest in the batch, with 0, False or "".
        allow_smaller_final_batch: Keep the last rows, and leave the batch axis unknown.

    Returns:
        Batches with the structure of a row.
    """
    check_positive("batch_size", batch_size)
    check_positive("num_threads", num_threads)
    check_positive("capacity", capacity)

    def build(rows: tf.data.Dataset) -> tf.data.Dataset:
        batches = dequeue_many(
            rows, batch_size, dynamic_pad, allow_smaller_final_batch, num_threads
        )
        return batches.prefetch(-(-capacity // batch_size))

    return resumable(build, rows_of(dataset, enqueue_many, shapes, dynamic_pad))


def shuffle_batch(
    dataset: tf.data.Dataset,
    batch_size: int,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Sequence[Any] | None = None,
    allow_smaller_final_batch: bool = False,
) -> tf.data.Dataset:
    """Shuffles rows as a full RandomShuffleQueue does, and batches them.

    Args:
        dataset, batch_size, num_threads, enqueue_many, shapes: As in `batch`.
        capacity, min_after_dequeue, seed: As in `shuffle_queue`.
        allow_smaller_final_batch: Keep the last rows, and leave the batch axis unknown.

    Returns:
        Batches with the structure of a row.
    """
    check_positive("batch_size", batch_size)
    rows = rows_of(dataset, enqueue_many, shapes, dynamic_pad=False)
    return batch(
        shuffle_for_batches(rows, capacity, min_after_dequeue, seeds_for(seed), batch_size),
        batch_size,
        num_threads,
        capacity=min(capacity - min_after_dequeue, 2 * batch_size),
        allow_smaller_final_batch=allow_smaller_final_batch,
    )


def batch_join(
    datasets: Sequence[tf.data.Dataset], batch_size: int, **options: Any
) -> tf.data.Dataset:
    """Batches the rows of several datasets.

    Args:
        datasets: Datasets of one structure. Each gives an element in turn, until all have ended.
        batch_size, **options: As in `batch`.

    Returns:
        Batches with the structure of a row.
    """
    return batch(join(datasets), batch_size, **options)


def shuffle_batch_join(
    datasets: Sequence[tf.data.Dataset],
    batch_size: int,
    capacity: int,
    min_after_dequeue: int,
    **options: Any,
) -> tf.data.Dataset:
    """Shuffles the rows of several datasets together, and batches them.

    Args:
        datasets: Datasets of one structure. Each gives an element in turn, until all have ended.
        batch_size, capacity, min_after_dequeue, **options: As in `shuffle_batch`.

    Returns:
        Batches with the structure of a row.
    """
    return shuffle_batch(join(datasets), batch_size, capacity, min_after_dequeue, **options)


def batch_unpadded(dataset: tf.data.Dataset, batch_size: int) -> tf.data.Dataset:
    """Groups rows whose shapes differ, as object_detection's BatchQueue does.

    Args:
        dataset: Rows of dense tensors, whose ranks are known.
        batch_size: Rows per group. A smaller last group is dropped.

    Returns:
        Tuples of `batch_size` rows, each with the shapes that it came with.
    """
    check_dataset("dataset", dataset)
    specs = dataset.element_spec

    def with_shapes(*parts: Any) -> Any:
        row = tf.nest.pack_sequence_as(specs, tf.nest.flatten(parts))
        return row, tf.nest.map_structure(tf.shape, row)

    def unpad(index: int, spec: tf.TensorSpec, padded: tf.Tensor, shapes: tf.Tensor) -> tf.Tensor:
        if spec.shape.is_fully_defined():
            return padded[index]
        tensor = tf.slice(padded[index], [0] * spec.shape.rank, shapes[index])
        return tf.ensure_shape(tensor, spec.shape)

    def split(rows: Any, shapes: Any) -> tuple[Any, ...]:
        each = (functools.partial(unpad, index) for index in range(batch_size))
        return tuple(tf.nest.map_structure(function, specs, rows, shapes) for function in each)

    padded = batch(dataset.map(as_written(with_shapes)), batch_size, dynamic_pad=True)
    return padded.map(as_written(split))


def filter_rows(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Applies the `keep_input` of `maybe_batch` and its relatives.

    Args:
        dataset: Pairs of a boolean and an element. For `enqueue_many`, the first may be a vector
            with a boolean for each of the element's rows.

    Returns:
        The elements, without what was marked False. They are ready for the same batcher.
    """
    check_dataset("dataset", dataset)
    rank = dataset.element_spec[0].shape.rank
    if rank not in (0, 1):
        raise ValueError(f"keep_input must be a scalar or a vector, but its rank is {rank}")
    pairs = dataset.unbatch() if rank else dataset
    kept = pairs.filter(as_written(lambda keep, _: keep)).map(as_written(lambda _, row: row))
    return kept.batch(1) if rank else kept


def prefetch_queue(dataset: tf.data.Dataset, capacity: int = 8) -> tf.data.Dataset:
    """Prepares elements ahead, like a FIFOQueue with a runner.

    Args:
        dataset: The elements, usually batches.
        capacity: How many are prepared ahead.

    Returns:
        The same elements, in the same order.
    """
    check_dataset("dataset", dataset)
    check_positive("capacity", capacity)
    return resumable(lambda rows: rows.prefetch(capacity), dataset)


def join(datasets: Sequence[tf.data.Dataset]) -> tf.data.Dataset:
    """One element of each dataset in turn, skipping those that have ended."""
    if not datasets:
        raise ValueError("datasets must hold at least one dataset")
    for dataset in datasets:
        check_dataset("each of datasets", dataset)
    if len(datasets) == 1:
        return datasets[0]
    turns = tf.data.Dataset.range(len(datasets)).repeat()
    choose = tf.data.Dataset.choose_from_datasets
    return resumable(
        lambda *parts: choose(list(parts), turns, stop_on_empty_dataset=False), *datasets
    )


def bucket(
    rows: tf.data.Dataset,
    which_bucket: Callable[..., tf.Tensor],
    sizes: Sequence[int],
    pad: bool,
    allow_smaller: bool,
) -> tf.data.Dataset:
    """Batches of rows that share a bucket, where bucket `i` makes batches of `sizes[i]`."""

    def size_of(key: tf.Tensor) -> Any:
        return sizes[0] if len(set(sizes)) == 1 else tf.constant(sizes, tf.int64)[key]

    return rows.group_by_window(
        as_written(lambda *row: tf.cast(which_bucket(*row), tf.int64)),
        as_written(lambda key, window: dequeue_many(window, size_of(key), pad, allow_smaller)),
        window_size_func=as_written(lambda key: tf.cast(size_of(key), tf.int64)),
    )


def rows_of(
    dataset: tf.data.Dataset, enqueue_many: bool, shapes: Sequence[Any] | None, dynamic_pad: bool
) -> tf.data.Dataset:
    """The rows that a batcher would enqueue. Raises if their shapes do not allow batching."""
    check_dataset("dataset", dataset)

    def build(elements: tf.data.Dataset) -> tf.data.Dataset:
        rows = elements.unbatch() if enqueue_many else elements
        return rows if shapes is None else _with_shapes(rows, shapes)

    rows = resumable(build, dataset)
    for spec in tf.nest.flatten(rows.element_spec):
        known = spec.shape.rank is not None if dynamic_pad else spec.shape.is_fully_defined()
        if not (known or is_sparse(spec)):
            raise ValueError(
                f"Rows of shape {spec.shape} cannot be batched. Pass `shapes`, or use "
                "tf.ensure_shape; for axes that vary, pass dynamic_pad=True to `batch`."
            )
    return rows


def _with_shapes(rows: tf.data.Dataset, shapes: Sequence[Any]) -> tf.data.Dataset:
    count = len(tf.nest.flatten(rows.element_spec))
    if len(shapes) != count:
        raise ValueError(f"shapes has {len(shapes)} entries, but a row has {count} components")

    def check(*row: Any) -> Any:
        parts = [
            part if isinstance(part, tf.SparseTensor) else tf.ensure_shape(part, shape)
            for part, shape in zip(tf.nest.flatten(row), shapes, strict=True)
        ]
        return tf.nest.pack_sequence_as(rows.element_spec, parts)

    return rows.map(as_written(check))
