"""Optimizers that add something to the step of another."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf


class MovingAverageOptimizer(tf.train.Optimizer):
    """Trains with `opt`, and keeps a moving average of every variable that it updates.

    With `sequential_update` the averages see each step's result; without it, the two updates race.
    """

    def __init__(
        self,
        opt: tf.train.Optimizer,
        average_decay: float = 0.9999,
        num_updates: Any = None,
        sequential_update: bool = True,
    ) -> None:
        super().__init__(use_locking=False, name="MovingAverageOptimizer")
        self._optimizer = opt
        self._ema = tf.train.ExponentialMovingAverage(average_decay, num_updates)
        self._sequential_update = sequential_update
        self._partners: dict[str, tf.Variable] = {}

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        """The inner optimizer's gradients."""
        return self._optimizer.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> tf.Operation:
        """The inner optimizer's step, grouped with the update of the averages."""
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step, name)
        variables = [variable for gradient, variable in pairs if gradient is not None]
        with tf.control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(variables)
        for variable in variables:
            average = self._ema.average(variable)
            self._partners |= {variable.op.name: average, average.op.name: variable}
        return tf.group(step, averaging, name="train_with_avg")

    def swapping_saver(
        self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any
    ) -> tf.train.Saver:
        """A Saver that stores each average under its variable's name, and the other way round."""
        if not self._partners:
            raise RuntimeError("call apply_gradients or minimize before swapping_saver")
        if not isinstance(var_list, dict):
            variables = tf.global_variables() if var_list is None else var_list
            var_list = {variable.op.name: variable for variable in variables}
        listed = {variable.op.name for variable in var_list.values()}
        swapped = {}
        for key, variable in var_list.items():
            partner = swapped[key] = self._partners.get(variable.op.name, variable)
            if partner.op.name not in listed:
                raise ValueError(f"var_list has {variable.op.name} but not {partner.op.name}")
        return tf.train.Saver(swapped, name=name, **kwargs)


class VariableClippingOptimizer(tf.train.Optimizer):
    """Trains with `opt`, and then clips some variables to an L2 norm along the given axes."""

    def __init__(
        self,
        opt: tf.train.Optimizer,
        vars_to_clip_dims: Mapping[tf.Variable, Sequence[int]],
        max_norm: Any,
        use_locking: bool = False,
        colocate_clip_ops_with_vars: bool = False,
        name: str = "VariableClipping",
    ) -> None:
        super().__init__(use_locking, name)
        self._optimizer = opt
        self._axes = {var: list(axes) for var, axes in vars_to_clip_dims.items()}
        self._max_norm = max_norm
        self._colocate = colocate_clip_ops_with_vars

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        """The inner optimizer's gradients."""
        return self._optimizer.compute_gradients(*args, **kwargs)

    def get_slot(self, *args: Any, **kwargs: Any) -> Any:
        """The inner optimizer's slot."""
        return self._optimizer.get_slot(*args, **kwargs)

    def get_slot_names(self) -> list[str]:
        """The inner optimizer's slot names."""
        return self._optimizer.get_slot_names()

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> tf.Operation:
        """The inner optimizer's step, followed by the clipping."""
        pairs = list(grads_and_vars)
        with tf.name_scope(name, self.get_name()) as scope:
            step = self._optimizer.apply_gradients(pairs, global_step)
            with tf.control_dependencies([step]):
                clips = [
                    self._clip(g, var) for g, var in pairs if g is not None and var in self._axes
                ]
            return tf.group(step, *clips, name=scope)

    def _clip(self, gradient: Any, var: tf.Variable) -> tf.Tensor:
        axes, lock = self._axes[var], self._use_locking
        with tf.colocate_with(var) if self._colocate else contextlib.nullcontext():
            if isinstance(gradient, tf.IndexedSlices) and 0 not in axes:
                rows = tf.gather(var.read_value(), gradient.indices)
                # As on TF 1.15, a row that the gradient names twice loses its excess twice.
                excess = rows - tf.clip_by_norm(rows, self._max_norm, axes)
                return tf.scatter_sub(var, gradient.indices, excess, lock)
            return var.assign(tf.clip_by_norm(var.read_value(), self._max_norm, axes), lock)
