"""Batches dictionaries of tensors whose sizes differ from one example to the next."""

from __future__ import annotations

from collections.abc import Mapping

import tensorflow.compat.v1 as tf

from . import prefetcher

__all__ = ["BatchQueue"]


class BatchQueue:
    """Batches that are padded in transit, and come out as lists of unpadded examples.

    Args:
        tensor_dict: One example. Each tensor's rank must be known.
        batch_size: Examples in a batch. A smaller final batch is dropped.
        batch_queue_capacity: How many examples may wait to be batched.
        num_batch_queue_threads: How many examples are made at once. More than one loses the order.
        prefetch_queue_capacity: How many whole batches may wait to be dequeued.
    """

    def __init__(
        self,
        tensor_dict: Mapping[str, tf.Tensor],
        batch_size: int,
        batch_queue_capacity: int,
        num_batch_queue_threads: int,
        prefetch_queue_capacity: int,
    ) -> None:
        example = {name: tf.convert_to_tensor(value) for name, value in tensor_dict.items()}
        self._batch_size = batch_size
        self._static_shapes = {name: tensor.shape for name, tensor in example.items()}
        row = {}
        for name, tensor in example.items():
            if tensor.shape.rank is None:
                raise ValueError(f"the rank of {name!r} is unknown: call set_shape first")
            row[f"value/{name}"] = tensor
            if not tensor.shape.is_fully_defined():
                row[f"shape/{name}"] = tf.shape(tensor)
        batch = tf.train.batch(
            row, batch_size, num_batch_queue_threads, batch_queue_capacity, dynamic_pad=True
        )
        self._queue = prefetcher.prefetch(batch, prefetch_queue_capacity)

    def dequeue(self) -> list[dict[str, tf.Tensor]]:
        """Takes one batch from the queue.

        Returns:
            The next `batch_size` examples, each with the shapes that it went in with.
        """
        batch = self._queue.dequeue()
        return [
            {name: self._unpad(batch, name, index) for name in self._static_shapes}
            for index in range(self._batch_size)
        ]

    def _unpad(self, batch: Mapping[str, tf.Tensor], name: str, index: int) -> tf.Tensor:
        tensor, static_shape = batch[f"value/{name}"][index], self._static_shapes[name]
        if not static_shape.is_fully_defined():
            tensor = tf.slice(tensor, [0] * static_shape.rank, batch[f"shape/{name}"][index])
        tensor.set_shape(static_shape)
        return tensor
