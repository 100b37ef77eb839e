"""The cuDNN models that take their vector of parameters as an argument of each call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ._layout import Layout
from ._stack import State, run_stack

__all__ = ["CudnnGRU", "CudnnLSTM", "CudnnRNNRelu", "CudnnRNNTanh"]


class _Model:
    _rnn_mode: str

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dtype: tf.DType = tf.float32,
        dropout: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.rnn_mode, self.input_mode, self.direction = self._rnn_mode, input_mode, direction
        self.num_layers, self.num_units, self.input_size = num_layers, num_units, input_size
        self.num_proj: int | None = None
        self._dtype, self._dropout, self._seed = dtype, dropout, seed

    @property
    def _layout(self) -> Layout:
        sizes = self.num_layers, self.num_units, self.input_size
        return Layout(self.rnn_mode, *sizes, self.input_mode, self.direction, self.num_proj)

    def params_size(self) -> tf.Tensor:
        """The length of the vector of parameters."""
        return tf.constant(self._layout.size)

    def params_to_canonical(self, params: Any) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """The matrices and the biases of all gates."""
        return self._layout.to_canonical(params)

    def canonical_to_params(self, weights: Sequence[Any], biases: Sequence[Any]) -> tf.Tensor:
        """The inverse of `params_to_canonical`."""
        return self._layout.from_canonical(weights, biases)

    def _run(
        self, inputs: Any, state: State, params: Any, lengths: Any, time_major: bool, training: bool
    ) -> tuple[tf.Tensor, ...]:
        inputs, params = (tf.convert_to_tensor(value, self._dtype) for value in (inputs, params))
        options = lengths, time_major, self._dropout if training else 0.0, self._seed
        outputs, state = run_stack(self._layout, params, inputs, state, *options)
        return outputs, *state


class CudnnLSTM(_Model):
    """LSTM layers. A call gives the outputs, the last `h` and the last `c`."""

    _rnn_mode = "lstm"

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dtype: tf.DType = tf.float32,
        dropout: float = 0.0,
        seed: int = 0,
        num_proj: int | None = None,
    ) -> None:
        sizes = num_layers, num_units, input_size
        super().__init__(*sizes, input_mode, direction, dtype, dropout, seed)
        self.num_proj = num_proj

    def __call__(
        self,
        input_data: Any,
        input_h: Any,
        input_c: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: bool = True,
    ) -> tuple[tf.Tensor, ...]:
        state = input_h, input_c
        return self._run(input_data, state, params, sequence_lengths, time_major, is_training)


class _ModelWithoutMemory(_Model):
    def __call__(
        self,
        input_data: Any,
        input_h: Any,
        params: Any,
        sequence_lengths: Any = None,
        time_major: bool = True,
        is_training: bool = True,
    ) -> tuple[tf.Tensor, ...]:
        return self._run(input_data, (input_h,), params, sequence_lengths, time_major, is_training)


class CudnnGRU(_ModelWithoutMemory):
    """GRU layers. A call gives the outputs and the last `h`."""

    _rnn_mode = "gru"


class CudnnRNNTanh(_ModelWithoutMemory):
    """Plain recurrent layers with tanh. A call gives the outputs and the last `h`."""

    _rnn_mode = "rnn_tanh"


class CudnnRNNRelu(_ModelWithoutMemory):
    """Plain recurrent layers with ReLU. A call gives the outputs and the last `h`."""

    _rnn_mode = "rnn_relu"
