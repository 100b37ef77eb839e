"""Lets an optimizer outside TensorFlow, such as SciPy's L-BFGS, drive a Session."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

Function = Callable[[np.ndarray], Any]
Bounds = list[tuple[Any, Any]]


class ExternalOptimizerInterface:
    """Presents a loss as a function of one flat vector. A subclass supplies `_minimize`.

    Args:
        loss: The scalar to minimize.
        var_list: The variables to change. The default is the trainable ones.
        equalities: Scalars that must be zero.
        inequalities: Scalars that must not be negative.
        var_to_bounds: For some variables, (low, high). Each broadcasts to the variable, or is None.
        **optimizer_kwargs: Passed to `_minimize`.
    """

    def __init__(
        self,
        loss: tf.Tensor,
        var_list: Sequence[tf.Variable] | None = None,
        equalities: Sequence[tf.Tensor] | None = None,
        inequalities: Sequence[tf.Tensor] | None = None,
        var_to_bounds: Mapping[tf.Variable, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._loss = loss
        self._vars = list(tf.trainable_variables() if var_list is None else var_list)
        if not self._vars:
            raise ValueError("there are no variables to optimize")
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        self._packed_var = _flatten(self._vars)
        self._packed_loss_grad = self._gradient(loss)
        self._equalities = [(value, self._gradient(value)) for value in equalities or ()]
        self._inequalities = [(value, self._gradient(value)) for value in inequalities or ()]
        self._new_values = [tf.placeholder(var.dtype.base_dtype) for var in self._vars]
        self._assign = tf.group(*map(tf.assign, self._vars, self._new_values))

    def minimize(
        self,
        session: tf.Session | None = None,
        feed_dict: Mapping[Any, Any] | None = None,
        fetches: Sequence[Any] | None = None,
        step_callback: Function | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Runs the whole optimization, and then assigns its result to the variables.

        Args:
            session: The default is the default Session.
            feed_dict: Fed to each evaluation.
            fetches: Evaluated with each loss, for `loss_callback`.
            step_callback: Called with the flat vector after each of the optimizer's steps.
            loss_callback: Called with the values of `fetches` after each evaluation of the loss.
            **run_kwargs: Passed to the `Session.run` that assigns the result.
        """
        session = session or tf.get_default_session()
        if session is None:
            raise ValueError("minimize needs a session, or a default Session")

        def evaluate(tensors: Any, x: np.ndarray) -> Any:
            feeds = dict(zip(self._vars, self._unflatten(x), strict=True))
            return session.run(tensors, {**feeds, **(feed_dict or {})})

        def function(tensor: tf.Tensor) -> Function:
            return lambda x: evaluate(tensor, x)

        def loss_and_gradient(x: np.ndarray) -> tuple[Any, Any]:
            wanted = self._loss, self._packed_loss_grad, list(fetches or ())
            loss, gradient, fetched = evaluate(wanted, x)
            if loss_callback is not None:
                loss_callback(*fetched)
            return loss, gradient

        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=loss_and_gradient,
            equality_funcs=[function(value) for value, _ in self._equalities],
            equality_grad_funcs=[function(gradient) for _, gradient in self._equalities],
            inequality_funcs=[function(value) for value, _ in self._inequalities],
            inequality_grad_funcs=[function(gradient) for _, gradient in self._inequalities],
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda x: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        feeds = dict(zip(self._new_values, self._unflatten(best), strict=True))
        session.run(self._assign, feeds, **run_kwargs)

    def _minimize(self, **problem: Any) -> np.ndarray:
        """The best flat vector. `minimize` shows the keyword arguments."""
        raise NotImplementedError("a subclass of ExternalOptimizerInterface must define _minimize")

    def _gradient(self, value: tf.Tensor) -> tf.Tensor:
        pairs = zip(tf.gradients(value, self._vars), self._vars, strict=True)
        return _flatten([tf.zeros_like(var) if grad is None else grad for grad, var in pairs])

    def _bounds(self, var_to_bounds: Mapping[tf.Variable, tuple[Any, Any]]) -> Bounds:
        bounds: Bounds = []
        for var in self._vars:
            ends = var_to_bounds.get(var, (-np.inf, np.inf))
            low, high = (np.broadcast_to(end, var.shape.as_list()).flat for end in ends)
            bounds += zip(low, high, strict=True)
        return bounds

    def _unflatten(self, x: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([var.shape.num_elements() for var in self._vars])
        parts = zip(np.split(np.asarray(x), ends[:-1]), self._vars, strict=True)
        return [part.reshape(var.shape.as_list()) for part, var in parts]


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Minimizes with `scipy.optimize.minimize`, which gets `method`, `options` and the like.

    The default method is L-BFGS-B.
    """

    def _minimize(  # type: ignore[override]
        self,
        initial_val: np.ndarray,
        loss_grad_func: Function,
        equality_funcs: Sequence[Function],
        equality_grad_funcs: Sequence[Function],
        inequality_funcs: Sequence[Function],
        inequality_grad_funcs: Sequence[Function],
        packed_bounds: Bounds | None,
        step_callback: Function,
        optimizer_kwargs: Mapping[str, Any],
    ) -> np.ndarray:
        import scipy.optimize  # SciPy is optional.

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = loss_grad_func(x)
            return np.asarray(loss).item(), np.asarray(gradient, np.float64)

        def constraint(kind: str, value: Function, gradient: Function) -> dict[str, Any]:
            return {"type": kind, "fun": _in_double(value), "jac": _in_double(gradient)}

        equalities = zip(equality_funcs, equality_grad_funcs, strict=True)
        inequalities = zip(inequality_funcs, inequality_grad_funcs, strict=True)
        fixed = {
            "jac": True,
            "callback": step_callback,
            "bounds": packed_bounds,
            "constraints": [
                *(constraint("eq", *pair) for pair in equalities),
                *(constraint("ineq", *pair) for pair in inequalities),
            ],
        }
        if taken := sorted(fixed.keys() & optimizer_kwargs.keys()):
            raise ValueError(
                f"ScipyOptimizerInterface sets {taken} itself. Use its arguments var_to_bounds, "
                "equalities and inequalities, and step_callback of minimize."
            )
        options = {"method": "L-BFGS-B", **optimizer_kwargs, **fixed}
        result = scipy.optimize.minimize(objective, initial_val.astype(np.float64), **options)
        tf.logging.info("SciPy stopped at a loss of %f: %s", result.fun, result.message)
        return result.x


def _flatten(tensors: Sequence[Any]) -> tf.Tensor:
    return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)


def _in_double(function: Function) -> Function:
    return lambda x: np.asarray(function(x), np.float64)
