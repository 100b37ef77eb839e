"""What the optimizers here share. The methods with underscores are `tf.train.Optimizer`'s hooks."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


class AnyVariableOptimizer(tf.train.Optimizer):
    """An optimizer whose `_apply_dense` and `_apply_sparse` also serve resource variables."""

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        return self._apply_dense(grad, var)

    def _resource_apply_sparse(
        self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor
    ) -> tf.Operation:
        return self._apply_sparse(tf.IndexedSlices(grad, indices), var)


def decay_and_add(
    average: tf.Variable, decay: tf.Tensor, news: tf.Tensor, rows: tf.Tensor, lock: bool
) -> tf.Tensor:
    """Decays all of `average`, adds `news` to some `rows` of it, and returns those rows."""
    with tf.control_dependencies([average.assign(average * decay, lock)]):
        added = tf.scatter_add(average, rows, news, lock)
    with tf.control_dependencies([added]):
        return tf.gather(average.read_value(), rows)


def scalar(value: Any, var: tf.Variable) -> tf.Tensor:
    """A number, a tensor or a function that returns one, as a tensor of `var`'s type."""
    value = value() if callable(value) else value
    dtype = var.dtype.base_dtype
    return tf.cast(value, dtype) if tf.is_tensor(value) else tf.constant(value, dtype)
