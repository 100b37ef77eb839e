"""Reads dictionaries of tensors ahead of their use."""

from __future__ import annotations

from collections.abc import Mapping

import tensorflow.compat.v1 as tf

__all__ = ["prefetch"]


def prefetch(tensor_dict: Mapping[str, tf.Tensor], capacity: int) -> tf.PaddingFIFOQueue:
    """Computes `tensor_dict` ahead of its use, in a queue runner.

    Args:
        tensor_dict: One value. Sizes may differ between values, but each rank must be known.
        capacity: How many values may wait to be dequeued.

    Returns:
        A queue whose `dequeue()` gives a dictionary with the same keys.
    """
    tensors = {name: tf.convert_to_tensor(value) for name, value in tensor_dict.items()}
    if not tensors:
        raise ValueError("tensor_dict is empty")
    if unranked := [name for name, tensor in tensors.items() if tensor.shape.rank is None]:
        raise ValueError(f"the rank of {unranked} is unknown: call set_shape first")
    queue = tf.PaddingFIFOQueue(
        capacity,
        dtypes=[tensor.dtype for tensor in tensors.values()],
        shapes=[tensor.shape for tensor in tensors.values()],
        names=list(tensors),
        name="prefetch_queue",
    )
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(tensors)]))
    fullness = tf.cast(queue.size(), tf.float32) * (1 / capacity)
    tf.summary.scalar(f"queue/{queue.name}/fraction_of_{capacity}_full", fullness)
    return queue
