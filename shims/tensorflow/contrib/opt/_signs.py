"""AddSign and PowerSign (Bello et al., 2017), and the schedules for their sign term."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import AnyVariableOptimizer, decay_and_add, scalar

Schedule = Callable[[Any], tf.Tensor]


class _SignOptimizer(AnyVariableOptimizer):
    """Scales each gradient by whether its sign agrees with that of its moving average."""

    def __init__(
        self, learning_rate: Any, beta: Any, schedule: Schedule | None, use_locking: bool, name: str
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta, self._schedule = learning_rate, beta, schedule
        self._sign_decay: Any = 1.0

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> tf.Operation:
        """One step. With a `sign_decay_fn`, `global_step` is needed."""
        if self._schedule is not None:
            self._sign_decay = self._schedule(global_step)
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _scale(self, agreement: tf.Tensor, var: tf.Variable) -> tf.Tensor:
        raise NotImplementedError

    def _create_slots(self, var_list: list[tf.Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "m", self.get_name())

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> tf.Operation:
        average, beta = self.get_slot(var, "m"), scalar(self._beta, var)
        m = average.assign(beta * average + (1 - beta) * grad, self._use_locking)
        return tf.group(var.assign_sub(self._step(grad, m, var), self._use_locking))

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> tf.Operation:
        average, beta, lock = self.get_slot(var, "m"), scalar(self._beta, var), self._use_locking
        m = decay_and_add(average, beta, (1 - beta) * grad.values, grad.indices, lock)
        step = self._step(grad.values, m, var)
        return tf.group(tf.scatter_sub(var, grad.indices, step, lock))

    def _step(self, grad: tf.Tensor, m: tf.Tensor, var: tf.Variable) -> tf.Tensor:
        agreement = scalar(self._sign_decay, var) * tf.sign(grad) * tf.sign(m)
        return scalar(self._lr, var) * self._scale(agreement, var) * grad


class AddSignOptimizer(_SignOptimizer):
    """Steps by `(alpha + decay * sign(g) * sign(m)) * g`, where m is the moving average of g."""

    def __init__(
        self,
        learning_rate: Any = 0.1,
        alpha: Any = 1.0,
        beta: Any = 0.9,
        sign_decay_fn: Schedule | None = None,
        use_locking: bool = False,
        name: str = "AddSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name)
        self._alpha = alpha

    def _scale(self, agreement: tf.Tensor, var: tf.Variable) -> tf.Tensor:
        return scalar(self._alpha, var) + agreement


class PowerSignOptimizer(_SignOptimizer):
    """Steps by `base ** (decay * sign(g) * sign(m)) * g`, where m is the moving average of g."""

    def __init__(
        self,
        learning_rate: Any = 0.1,
        base: Any = math.e,
        beta: Any = 0.9,
        sign_decay_fn: Schedule | None = None,
        use_locking: bool = False,
        name: str = "PowerSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, beta, sign_decay_fn, use_locking, name)
        self._base = base

    def _scale(self, agreement: tf.Tensor, var: tf.Variable) -> tf.Tensor:
        return tf.pow(scalar(self._base, var), agreement)


def get_linear_decay_fn(decay_steps: int) -> Schedule:
    """A schedule that falls from 1 to 0 over `decay_steps`."""
    return lambda global_step: 1 - _progress(global_step, decay_steps)


def get_cosine_decay_fn(
    decay_steps: int, num_periods: float = 0.5, zero_after: float | None = None
) -> Schedule:
    """A cosine between 1 and 0, which is 0 once `zero_after` periods have passed."""

    def decay(global_step: Any) -> tf.Tensor:
        half_periods = 2 * num_periods * _progress(global_step, decay_steps)
        value = (1 + tf.cos(math.pi * half_periods)) / 2
        if zero_after is None:
            return value
        return tf.where(half_periods >= 2 * zero_after, 0.0, value)

    return decay


def _progress(global_step: Any, decay_steps: int) -> tf.Tensor:
    if global_step is None:
        raise ValueError("a sign_decay_fn needs the global_step")
    return tf.cast(tf.minimum(global_step, decay_steps), tf.float32) / decay_steps
