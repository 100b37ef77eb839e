"""`tf.contrib.training.bucket` and `bucket_by_sequence_length`.

Each row goes to one of several bucket queues, and each full batch of a bucket to one top queue.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Sequence[int] | None = None,
    shapes: Sequence[Any] | None = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[tf.Tensor, Any]:
    """Batches rows that have the same `which_bucket`; returns that number and the batch.

    `batch_size` is one size, or a list with one for each bucket. `capacity` counts batches in the
    top queue, and is the default for `bucket_capacities`, which count rows. The other arguments
    are those of `tf.train.maybe_batch`.
    """
    is_size_per_bucket = isinstance(batch_size, list | tuple)
    sizes = batch_size if is_size_per_bucket else [batch_size] * num_buckets
    capacities = [capacity] * num_buckets if bucket_capacities is None else bucket_capacities
    for argument, values in ("batch_size", sizes), ("bucket_capacities", capacities):
        if len(values) != num_buckets:
            raise ValueError(
                f"{argument} must have exactly num_buckets ({num_buckets}) entries: {values}"
            )
    components = _flatten(tensors)
    if not components:
        raise ValueError("there are no tensors to put in buckets")

    with tf.name_scope(name, "bucket", components):
        row = [_pack(component) for component in components]
        row_shapes = _row_shapes(row, shapes, dynamic_pad)
        dtypes = [tensor.dtype for tensor in row]
        buckets = [
            (tf.PaddingFIFOQueue if dynamic_pad else tf.FIFOQueue)(
                capacities[index],
                dtypes,
                row_shapes,
                shared_name=shared_name and f"{shared_name}_{index}",
                name=f"bucket_queue_{index}",
            )
            for index in range(num_buckets)
        ]
        size_varies = is_size_per_bucket or allow_smaller_final_batch
        static_size = None if size_varies else tf.get_static_value(batch_size)
        batch_axis = tf.TensorShape([static_size])
        top = tf.PaddingFIFOQueue(
            capacity,
            [tf.int32, *dtypes],
            [[], *map(batch_axis.concatenate, row_shapes)],
            shared_name=shared_name,
            name="top_queue",
        )

        def close_buckets(**options: bool) -> tf.Operation:
            return tf.group(*(queue.close(**options) for queue in buckets))

        batches = _enqueue_batches(buckets, top, sizes, allow_smaller_final_batch)
        _add_runner(buckets[0], batches, top.close)
        route = _route(row, which_bucket, keep_input, buckets)
        _add_runner(top, [route] * num_threads, close_buckets)
        fullness = tf.cast(top.size(), tf.float32) * (1 / capacity)
        tf.summary.scalar(f"bucket/{top.name}/fraction_of_{capacity}_full", fullness)

        index, *packed = top.dequeue(name="dequeue_top")
        batch = list(map(_unpack, packed, components))
    if isinstance(tensors, dict):
        return index, dict(zip(_keys(tensors), batch, strict=True))
    return index, batch[0] if len(batch) == 1 else batch


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int],
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Sequence[int] | None = None,
    shapes: Sequence[Any] | None = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[tf.Tensor, Any]:
    """Batches rows of similar `input_length`; returns the lengths and the batch.

    Each boundary is the exclusive upper limit of a bucket, and one more bucket takes the rest.
    """
    _check_boundaries(bucket_boundaries)
    components = _flatten(tensors)
    with tf.name_scope(name, "bucket_by_sequence_length", [input_length, *components]):
        length = tf.convert_to_tensor(input_length, tf.int32, name="input_length")
        passed = tf.less_equal(list(bucket_boundaries), length)
        _, (lengths, *batch) = bucket(
            [length, *components],
            tf.reduce_sum(tf.cast(passed, tf.int32)),
            batch_size,
            len(bucket_boundaries) + 1,
            num_threads,
            capacity,
            bucket_capacities,
            None if shapes is None else [[], *shapes],
            dynamic_pad,
            allow_smaller_final_batch,
            keep_input,
            shared_name,
        )
    if isinstance(tensors, dict):
        # TF 1.15 wrapped the value of a dictionary with one key in a list.
        return lengths, dict(zip(_keys(tensors), batch if batch[1:] else [batch], strict=True))
    return lengths, batch


def _check_boundaries(boundaries: Any) -> None:
    if not isinstance(boundaries, list | tuple) or not all(isinstance(b, int) for b in boundaries):
        raise TypeError(f"bucket_boundaries must be a list of integers, not {boundaries!r}")
    if not boundaries or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"bucket_boundaries must be increasing and not empty, not {boundaries!r}")


def _keys(tensors: dict[Any, Any]) -> list[Any]:
    return sorted(tensors, key=str)


def _flatten(tensors: Any) -> list[Any]:
    return [tensors[key] for key in _keys(tensors)] if isinstance(tensors, dict) else list(tensors)


def _pack(component: Any) -> tf.Tensor:
    """A dense tensor that a queue can hold."""
    if isinstance(component, tf.SparseTensor):
        return tf.serialize_sparse(component)
    return tf.convert_to_tensor(component)


def _unpack(packed: tf.Tensor, component: Any) -> Any:
    if not isinstance(component, tf.SparseTensor):
        return packed
    rank = component.shape.rank
    return tf.deserialize_many_sparse(packed, component.dtype, None if rank is None else rank + 1)


def _row_shapes(row: list[tf.Tensor], given: Any, dynamic_pad: bool) -> list[tf.TensorShape]:
    shapes = [tensor.shape for tensor in row] if given is None else list(map(tf.TensorShape, given))
    if not dynamic_pad and not all(shape.is_fully_defined() for shape in shapes):
        raise ValueError(f"All shapes must be fully defined, unless dynamic_pad is True: {shapes}")
    return shapes


def _route(row: list[tf.Tensor], which: Any, keep_input: Any, buckets: list[Any]) -> Any:
    """The op that puts one row in its bucket, or drops it."""
    which = tf.convert_to_tensor(which, tf.int32, name="which_bucket")
    keep = tf.convert_to_tensor(keep_input, tf.bool, name="keep_input")
    if keep.shape.rank != 0:
        raise ValueError(f"keep_input must be a scalar, but its shape is {keep.shape}")

    def enqueue() -> tf.Operation:
        branches = [
            tf.cond(tf.equal(which, index), functools.partial(queue.enqueue, row), tf.no_op)
            for index, queue in enumerate(buckets)
        ]
        return tf.group(*branches, name="group_enqueues")

    return enqueue() if tf.get_static_value(keep) else tf.cond(keep, enqueue, tf.no_op)


def _enqueue_batches(buckets: list[Any], top: Any, sizes: Any, allow_smaller: bool) -> list[Any]:
    """For each bucket, the op that moves one batch from it to the top queue."""
    enqueues = []
    for index, (queue, size) in enumerate(zip(buckets, sizes, strict=True)):
        dequeue = queue.dequeue_up_to if allow_smaller else queue.dequeue_many
        batch = tf.nest.flatten(dequeue(size, name=f"read_bucket_{index}"))
        enqueues.append(top.enqueue([index, *batch], name=f"enqueue_from_bucket_{index}"))
    return enqueues


def _add_runner(queue: Any, enqueues: list[Any], close: Callable[..., tf.Operation]) -> None:
    """Adds a runner. `close` closes the queues that it fills; `queue` only gives it a name."""
    runner = tf.train.QueueRunner(
        queue,
        enqueues,
        close_op=close(),
        cancel_op=close(cancel_pending_enqueues=True),
        queue_closed_exception_types=(tf.errors.OutOfRangeError, tf.errors.CancelledError),
    )
    tf.train.add_queue_runner(runner)


SHIMS = [Alias("tensorflow.contrib.training.python.training.bucket_ops", __name__, "tf.data")]
