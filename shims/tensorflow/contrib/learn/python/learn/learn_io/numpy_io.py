"""contrib.learn's `numpy_input_fn`, which is `tf.estimator`'s with shuffling on by default."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool = True,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """An input function that batches a dictionary of arrays."""
    return tf.estimator.inputs.numpy_input_fn(**locals())


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.learn_io.numpy_io",
        __name__,
        "tf.data.Dataset.from_tensor_slices",
    )
]
