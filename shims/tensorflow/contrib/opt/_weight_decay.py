"""Weight decay that is apart from the gradient's step (Loshchilov and Hutter, 2017)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import scalar


class DecoupledWeightDecayExtension:
    """Shrinks each variable by `weight_decay` before an optimizer's own update.

    It must precede that optimizer among a class's bases. A sparse gradient decays only its rows.
    """

    def __init__(self, weight_decay: Any, **kwargs: Any) -> None:
        self._weight_decay = weight_decay
        self._decayed: list[tf.Variable] = []
        super().__init__(**kwargs)

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = tf.train.Optimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Iterable[tf.Variable] | None = None,
    ) -> tf.Operation:
        """`Optimizer.minimize`, which decays `decay_var_list`, or all variables if it is empty."""
        self._decayed = list(decay_var_list or ())
        options = gate_gradients, aggregation_method, colocate_gradients_with_ops, name, grad_loss
        try:
            return self._optimizer().minimize(loss, global_step, var_list, *options)
        finally:
            self._decayed = []

    def apply_gradients(
        self,
        grads_and_vars: Iterable[Any],
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Iterable[tf.Variable] | None = None,
    ) -> tf.Operation:
        """`Optimizer.apply_gradients`, with the same choice of variables to decay."""
        self._decayed = list(decay_var_list or self._decayed)
        try:
            return self._optimizer().apply_gradients(grads_and_vars, global_step, name)
        finally:
            self._decayed = []

    def _optimizer(self) -> Any:
        """The methods of the optimizer that this class extends."""
        return super()

    def _after_decay(self, grad: tf.Tensor, var: tf.Variable, rows: Any = None) -> Any:
        """A scope whose ops run after the decay, which itself waits for the gradient."""
        if self._decayed and not any(var is other for other in self._decayed):
            return tf.control_dependencies([])
        rate = scalar(self._weight_decay, var)
        with tf.control_dependencies([grad]):
            if rows is None:
                decay = var.assign_sub(rate * var)
            else:
                decay = tf.scatter_sub(var, rows, rate * tf.gather(var, rows))
        return tf.control_dependencies([decay])

    def _apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> Any:
        with self._after_decay(grad, var):
            return self._optimizer()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: tf.Tensor, var: tf.Variable) -> Any:
        with self._after_decay(grad, var):
            return self._optimizer()._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: tf.IndexedSlices, var: tf.Variable) -> Any:
        with self._after_decay(grad.values, var, grad.indices):
            return self._optimizer()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor) -> Any:
        with self._after_decay(grad, var, indices):
            return self._optimizer()._resource_apply_sparse(grad, var, indices)


def extend_with_decoupled_weight_decay(base_optimizer: type) -> type:
    """A subclass of `base_optimizer` whose first argument is the weight decay."""

    class OptimizerWithDecoupledWeightDecay(DecoupledWeightDecayExtension, base_optimizer):
        def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
            self._weight_decay, self._decayed = weight_decay, []
            self._optimizer().__init__(*args, **kwargs)

    return OptimizerWithDecoupledWeightDecay


class AdamWOptimizer(DecoupledWeightDecayExtension, tf.train.AdamOptimizer):
    """Adam with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        rates = {"learning_rate": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(weight_decay, **rates, use_locking=use_locking, name=name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, tf.train.MomentumOptimizer):
    """Momentum with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        options = {"use_locking": use_locking, "name": name, "use_nesterov": use_nesterov}
        super().__init__(weight_decay, learning_rate=learning_rate, momentum=momentum, **options)
