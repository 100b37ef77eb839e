"""Ways for `tf.train.replica_device_setter` to choose a variable's parameter server."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

__all__ = ["GreedyLoadBalancingStrategy", "RandomStrategy", "byte_size_load_fn"]


class RandomStrategy:
    """Chooses by a hash of the op's name, so that all workers agree."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._num_tasks, self._seed = num_ps_tasks, seed

    def __call__(self, op: tf.Operation) -> int:
        digest = hashlib.md5(f"{op.name}_{self._seed}".encode(), usedforsecurity=False)
        return int(digest.hexdigest(), 16) % self._num_tasks


class GreedyLoadBalancingStrategy:
    """Chooses the task with the least load so far, where an op's load is `load_fn(op)`."""

    def __init__(self, num_tasks: int, load_fn: Callable[[tf.Operation], float]) -> None:
        self._loads, self._load_fn = [0.0] * num_tasks, load_fn

    def __call__(self, op: tf.Operation) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


def byte_size_load_fn(op: tf.Operation) -> int:
    """The size in bytes of a variable, or of the only output of another op."""
    if len(op.outputs) != 1:
        raise ValueError(f"{op.name} has {len(op.outputs)} outputs, so its size is unclear")
    (output,) = op.outputs
    shape, dtype = output.shape, output.dtype
    if op.type == "VarHandleOp":
        shape, dtype = tf.TensorShape(op.get_attr("shape")), op.get_attr("dtype")
    elif not shape.is_fully_defined():
        # A scalar variable's op has an output of unknown shape.
        shape = tf.TensorShape(op.get_attr("shape"))
    shape.assert_is_fully_defined()
    return shape.num_elements() * dtype.size


SHIMS = [
    Alias(
        "tensorflow.contrib.training.python.training.device_setter",
        __name__,
        "tf.distribute.ParameterServerStrategy",
    )
]
