"""`tf.contrib.opt.MovingAverageOptimizer`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = ["MovingAverageOptimizer"]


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


SHIMS = [Package("tensorflow.contrib.opt", [__name__], "tf.keras.optimizers")]
