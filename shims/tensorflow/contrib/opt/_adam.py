"""Variants of Adam, with its slots "m" and "v"."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf.optimizers import AdamState, adam_state

from ._base import AnyVariableOptimizer, decay_and_add, scalar


class NadamOptimizer(AnyVariableOptimizer, tf.train.AdamOptimizer):
    """Adam with Nesterov momentum (Dozat, 2016)."""

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> Any:
        variables = {"var": var, "m": self.get_slot(var, "m"), "v": self.get_slot(var, "v")}
        kernel = tf.raw_ops.ApplyAdam
        if hasattr(var, "handle"):
            kernel = tf.raw_ops.ResourceApplyAdam
            variables = {name: variable.handle for name, variable in variables.items()}
        state = adam_state(self, var.dtype)._asdict()
        update = kernel(
            **variables, **state, grad=grad, use_locking=self._use_locking, use_nesterov=True
        )
        return tf.group(update)

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        state, lock = adam_state(self, var.dtype), self._use_locking
        news, squares = (1 - state.beta1) * grad.values, (1 - state.beta2) * tf.square(grad.values)
        m = decay_and_add(self.get_slot(var, "m"), state.beta1, news, grad.indices, lock)
        v = decay_and_add(self.get_slot(var, "v"), state.beta2, squares, grad.indices, lock)
        step = _step_size(state) * (state.beta1 * m + news) / (tf.sqrt(v) + state.epsilon)
        return tf.group(tf.scatter_sub(var, grad.indices, step, lock))


class LazyAdamOptimizer(tf.train.AdamOptimizer):
    """Adam that touches only the rows of a sparse gradient, in the variable and in its moments."""

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        state, rows, lock = adam_state(self, var.dtype), grad.indices, self._use_locking
        first, second = self.get_slot(var, "m"), self.get_slot(var, "v")
        m = state.beta1 * tf.gather(first, rows) + (1 - state.beta1) * grad.values
        v = state.beta2 * tf.gather(second, rows) + (1 - state.beta2) * tf.square(grad.values)
        step = _step_size(state) * m / (tf.sqrt(v) + state.epsilon)
        return tf.group(
            tf.scatter_update(first, rows, m, lock),
            tf.scatter_update(second, rows, v, lock),
            tf.scatter_sub(var, rows, step, lock),
        )

    _resource_apply_sparse = AnyVariableOptimizer._resource_apply_sparse


class AdaMaxOptimizer(AnyVariableOptimizer):
    """Adam with the infinity norm (Kingma and Ba, 2014). It is lazy with sparse gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _create_slots(self, var_list: list[tf.Variable]) -> None:
        first = min(var_list, key=lambda var: var.name)
        beta1 = self._beta1() if callable(self._beta1) else self._beta1
        self._beta1_power = self._create_non_slot_variable(beta1, "beta1_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self.get_name())
            self._zeros_slot(var, "v", self.get_name())

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        first, second, lock = self.get_slot(var, "m"), self.get_slot(var, "v"), self._use_locking
        m, v, step = self._advance(var, grad, first, second)
        return tf.group(first.assign(m, lock), second.assign(v, lock), var.assign_sub(step, lock))

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        first, second, rows = self.get_slot(var, "m"), self.get_slot(var, "v"), grad.indices
        m, v, step = self._advance(
            var, grad.values, tf.gather(first, rows), tf.gather(second, rows)
        )
        return tf.group(
            tf.scatter_update(first, rows, m, self._use_locking),
            tf.scatter_update(second, rows, v, self._use_locking),
            tf.scatter_sub(var, rows, step, self._use_locking),
        )

    def _advance(self, var: tf.Variable, grad: tf.Tensor, m: Any, v: Any) -> tuple[tf.Tensor, ...]:
        """The new moments, and what to subtract from the variable."""
        beta1 = scalar(self._beta1, var)
        m = beta1 * m + (1 - beta1) * grad
        v = tf.maximum(scalar(self._beta2, var) * v, tf.abs(grad))
        rate = scalar(self._lr, var) / (1 - scalar(self._beta1_power, var))
        return m, v, rate * m / (v + scalar(self._epsilon, var))

    def _finish(self, update_ops: list[tf.Operation], name_scope: str) -> tf.Operation:
        power = self._beta1_power
        with tf.control_dependencies(update_ops):
            decay = power.assign(power * scalar(self._beta1, power), self._use_locking)
        return tf.group(decay, name=name_scope)


def _step_size(state: AdamState) -> tf.Tensor:
    return state.lr * tf.sqrt(1 - state.beta2_power) / (1 - state.beta1_power)
