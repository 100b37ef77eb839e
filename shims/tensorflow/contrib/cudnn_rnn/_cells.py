"""Ordinary cells that compute what a cuDNN layer does, and restore from its checkpoints."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import width
from ..rnn._block import LSTMBlockCell

__all__ = ["CudnnCompatibleGRUCell", "CudnnCompatibleLSTMCell"]


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """An LSTM with no forget bias."""

    def __init__(self, num_units: int, reuse: bool | None = None) -> None:
        super().__init__(num_units, forget_bias=0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(tf.nn.rnn_cell.GRUCell):
    """A GRU that applies its reset gate after the state's matrix, and not before."""

    def __init__(
        self, num_units: int, reuse: bool | None = None, kernel_initializer: Any = None
    ) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: tf.TensorShape) -> None:
        size, units = width(inputs_shape), self._num_units

        def kernel(name: str, *shape: int) -> tf.Variable:
            return self.add_weight(f"{name}/kernel", shape, initializer=self._kernel_initializer)

        def bias(name: str, size: int, value: float) -> tf.Variable:
            initializer = tf.constant_initializer(value)
            return self.add_weight(f"{name}/bias", [size], initializer=initializer)

        self._gate_kernel = kernel("gates", size + units, 2 * units)
        self._gate_bias = bias("gates", 2 * units, 1.0)
        self._candidate_input_kernel = kernel("candidate/input_projection", size, units)
        self._candidate_hidden_kernel = kernel("candidate/hidden_projection", units, units)
        self._candidate_input_bias = bias("candidate/input_projection", units, 0.0)
        self._candidate_hidden_bias = bias("candidate/hidden_projection", units, 0.0)
        self.built = True

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        gates = tf.nn.xw_plus_b(tf.concat([inputs, state], 1), self._gate_kernel, self._gate_bias)
        reset, update = tf.split(tf.sigmoid(gates), 2, 1)
        new = tf.nn.xw_plus_b(inputs, self._candidate_input_kernel, self._candidate_input_bias)
        old = tf.nn.xw_plus_b(state, self._candidate_hidden_kernel, self._candidate_hidden_bias)
        state = update * state + (1 - update) * tf.tanh(new + reset * old)
        return state, state
