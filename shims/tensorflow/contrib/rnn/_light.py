"""Cells with fewer weights than an LSTM: fewer gates, or units that see only their own state."""

from __future__ import annotations

import dataclasses
import posixpath
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import Activation, LayerRNNCell, LSTMSizes, RNNCell, VectorSizes, lstm_step, width
from ._linear import linear

__all__ = [
    "IndRNNCell",
    "IndyGRUCell",
    "IndyLSTMCell",
    "IntersectionRNNCell",
    "SRUCell",
    "UGRNNCell",
]


def _mix(gate: tf.Tensor, kept: tf.Tensor, new: tf.Tensor) -> tf.Tensor:
    share = tf.sigmoid(gate)
    return share * kept + (1 - share) * new


class UGRNNCell(VectorSizes, RNNCell):
    """An RNN with one gate, between the old state and a new one (Collins et al., 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Activation = tf.tanh,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units = num_units
        self._initializer = initializer
        self._forget_bias = forget_bias
        self._activation = activation

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        both = linear([inputs, state], 2 * self._num_units, True, None, self._initializer)
        gate, candidate = tf.split(both, 2, 1)
        state = _mix(gate + self._forget_bias, state, self._activation(candidate))
        return state, state


class IntersectionRNNCell(VectorSizes, RNNCell):
    """The +RNN of Collins et al. (2017), with one gate through time and one through depth."""

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: float = 1.0,
        y_activation: Activation = tf.nn.relu,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units = num_units
        self._num_input_proj = num_in_proj
        self._initializer = initializer
        self._forget_bias = forget_bias
        self._y_activation = y_activation

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        units = self._num_units
        if width(inputs) != units:
            if not self._num_input_proj:
                raise ValueError(
                    f"the input has {width(inputs)} units and the cell {units}. "
                    f"Pass num_in_proj={units} to project it."
                )
            with tf.variable_scope("in_projection"):
                inputs = linear(inputs, units, True, None, self._initializer)
        parts = linear([inputs, state], 4 * units, True, None, self._initializer)
        time_gate, h, depth_gate, y = tf.split(parts, 4, 1)
        output = _mix(depth_gate + self._forget_bias, inputs, self._y_activation(y))
        return output, _mix(time_gate + self._forget_bias, state, tf.tanh(h))


class SRUCell(VectorSizes, LayerRNNCell):
    """The simple recurrent unit, whose gates see only the input (Lei et al., 2017)."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: bool | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, **kwargs)
        self._num_units = num_units
        self._activation = activation or tf.tanh

    def build(self, inputs_shape: tf.TensorShape) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [width(inputs_shape), 4 * units])
        self._bias = self.add_weight("bias", [2 * units], initializer=tf.zeros_initializer())
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        candidate, forget, reset, highway = tf.split(tf.matmul(inputs, self._kernel), 4, 1)
        forget_bias, reset_bias = tf.split(self._bias, 2)
        state = _mix(forget + forget_bias, state, candidate)
        return _mix(reset + reset_bias, self._activation(state), highway), state


@dataclasses.dataclass(frozen=True, eq=False)
class _Independent:
    """A linear map in which each output sees all of the input, but only its own unit's state."""

    kernel_w: tf.Variable
    kernel_u: tf.Variable
    bias: tf.Variable

    def __call__(self, inputs: tf.Tensor, state: tf.Tensor) -> tf.Tensor:
        states = tf.tile(state, [1, width(self.bias) // width(state)])
        return tf.matmul(inputs, self.kernel_w) + states * self.kernel_u + self.bias


class _IndependentCell(LayerRNNCell):
    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: bool | None = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: tf.DType | None = None,
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units = num_units
        self._activation = activation or tf.tanh
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def _add_map(
        self, kernel: str, inputs_shape: tf.TensorShape, gates: int, initial_bias: float = 0.0
    ) -> _Independent:
        """A map whose input kernel has the name `kernel`, with its other variables beside it."""
        size, scope = gates * self._num_units, posixpath.dirname(kernel)
        variables = {
            posixpath.basename(kernel): ([width(inputs_shape), size], self._kernel_initializer),
            "kernel_u": ([1, size], tf.random_uniform_initializer(-1, 1)),
            "bias": ([size], self._bias_initializer or tf.constant_initializer(initial_bias)),
        }
        return _Independent(*(
            self.add_weight(posixpath.join(scope, name), shape, initializer=initializer)
            for name, (shape, initializer) in variables.items()
        ))  # fmt: skip


class IndRNNCell(VectorSizes, _IndependentCell):
    """A plain RNN with a diagonal recurrent kernel (Li et al., 2018)."""

    def __init__(
        self,
        num_units: int,
        activation: Activation | None = None,
        reuse: bool | None = None,
        name: str | None = None,
        dtype: tf.DType | None = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name=name, dtype=dtype)

    def build(self, inputs_shape: tf.TensorShape) -> None:
        self._update = self._add_map("kernel_w", inputs_shape, 1)
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        state = self._activation(self._update(inputs, state))
        return state, state


class IndyGRUCell(VectorSizes, _IndependentCell):
    """A GRU with diagonal recurrent kernels."""

    def build(self, inputs_shape: tf.TensorShape) -> None:
        self._gates = self._add_map("gates/kernel_w", inputs_shape, 2, initial_bias=1.0)
        self._candidate = self._add_map("candidate/kernel", inputs_shape, 1)
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        reset, update = tf.split(self._gates(inputs, state), 2, 1)
        candidate = self._candidate(inputs, tf.sigmoid(reset) * state)
        state = _mix(update, state, self._activation(candidate))
        return state, state


class IndyLSTMCell(LSTMSizes, _IndependentCell):
    """An LSTM with diagonal recurrent kernels (Gonnet and Deselaers, 2019)."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        activation: Activation | None = None,
        reuse: bool | None = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
        dtype: tf.DType | None = None,
    ) -> None:
        initializers = kernel_initializer, bias_initializer
        super().__init__(num_units, activation, reuse, *initializers, name, dtype)
        self._forget_bias = forget_bias

    def build(self, inputs_shape: tf.TensorShape) -> None:
        self._gates = self._add_map("kernel_w", inputs_shape, 4)
        self.built = True

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        gates = tf.split(self._gates(inputs, h), 4, 1)
        state = lstm_step(gates, c, self._forget_bias, self._activation)
        return state.h, state
