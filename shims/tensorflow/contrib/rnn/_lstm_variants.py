"""Cells with an LSTM's state: searched, grouped, phased and convolutional."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import (
    Activation,
    LayerRNNCell,
    LSTMSizes,
    LSTMStateTuple,
    RNNCell,
    lstm_step,
    warn_unused,
    width,
)
from ._linear import linear

__all__ = [
    "Conv1DLSTMCell",
    "Conv2DLSTMCell",
    "Conv3DLSTMCell",
    "ConvLSTMCell",
    "GLSTMCell",
    "NASCell",
    "PhasedLSTMCell",
]


class NASCell(LSTMSizes, LayerRNNCell):
    """The cell that Zoph and Le (2017) found by architecture search."""

    def __init__(
        self,
        num_units: int,
        num_proj: int | None = None,
        use_bias: bool = False,
        reuse: bool | None = None,
        **kwargs: Any,
    ) -> None:
        use_bias = kwargs.pop("use_biases", use_bias)  # Its name in earlier releases.
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj = num_units, num_proj
        self._use_bias = use_bias

    def build(self, inputs_shape: tf.TensorShape) -> None:
        size = 8 * self._num_units
        self.recurrent_kernel = self.add_weight("recurrent_kernel", [self.output_size, size])
        self.kernel = self.add_weight("kernel", [width(inputs_shape), size])
        if self._use_bias:
            self.bias = self.add_weight("bias", [size], initializer=tf.zeros_initializer())
        if self._num_proj is not None:
            shape = [self._num_units, self._num_proj]
            self.projection_weights = self.add_weight("projection_weights", shape)
        self.built = True

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        recurrent = tf.matmul(h, self.recurrent_kernel)
        r = tf.split(recurrent + self.bias if self._use_bias else recurrent, 8, 1)
        x = tf.split(tf.matmul(inputs, self.kernel), 8, 1)

        # A binary tree over the eight pairs, which the memory joins on its first branch.
        first = tf.tanh(tf.sigmoid(x[0] + r[0]) * tf.nn.relu(x[1] + r[1]))
        second = tf.tanh(tf.sigmoid(x[2] + r[2]) + tf.nn.relu(x[3] * r[3]))
        third = tf.tanh(tf.tanh(x[4] + r[4]) * tf.sigmoid(x[5] + r[5]))
        fourth = tf.sigmoid(tf.tanh(x[6] + r[6]) + tf.sigmoid(x[7] + r[7]))
        c = tf.tanh(first + c) * second
        h = tf.tanh(c * tf.tanh(third + fourth))

        if self._num_proj is not None:
            h = tf.matmul(h, self.projection_weights)
        return h, LSTMStateTuple(c, h)


class GLSTMCell(LSTMSizes, RNNCell):
    """An LSTM whose groups of units each see a share of the input (Kuchaiev and Ginsburg, 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        num_proj: int | None = None,
        number_of_groups: int = 1,
        forget_bias: float = 1.0,
        activation: Activation = tf.tanh,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._num_proj = num_units, num_proj
        self._initializer = initializer
        self._number_of_groups = number_of_groups
        self._forget_bias = forget_bias
        self._activation = activation
        self._check_divisible("num_units", num_units)
        self._check_divisible("num_proj", self.output_size)

    def _check_divisible(self, name: str, size: int) -> None:
        if size % self._number_of_groups:
            groups = self._number_of_groups
            raise ValueError(f"{name} ({size}) must be divisible by number_of_groups ({groups})")

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        units, groups = self._num_units, self._number_of_groups
        self._check_divisible("input size", width(inputs))
        with tf.variable_scope(tf.get_variable_scope(), initializer=self._initializer):
            by_group = []
            shares = zip(tf.split(inputs, groups, 1), tf.split(h, groups, 1), strict=True)
            for index, share in enumerate(shares):
                with tf.variable_scope(f"group{index}"):
                    by_group.append(tf.split(linear(share, 4 * units // groups, False), 4, 1))
            gates = [
                tf.concat(parts, 1)
                + tf.get_variable(f"bias_{gate}", [units], inputs.dtype, tf.zeros_initializer())
                for gate, *parts in zip("ijfo", *by_group, strict=True)
            ]
        # The candidate's activation is always tanh.
        i, j, f, o = gates
        c = tf.sigmoid(f + self._forget_bias) * c + tf.sigmoid(i) * tf.tanh(j)
        h = tf.sigmoid(o) * self._activation(c)
        if self._num_proj is not None:
            with tf.variable_scope("projection"):
                h = linear(h, self._num_proj, bias=False)
        return h, LSTMStateTuple(c, h)


class PhasedLSTMCell(LSTMSizes, RNNCell):
    """An LSTM whose units each change for part of a period (Neil et al., 2016).

    Its input is a pair: the times, of shape [batch, 1], and the features.
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        leak: Any = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: bool | None = None,
    ) -> None:
        # The times may be float64, so the type must not come from the first input.
        super().__init__(_reuse=reuse, autocast=False)
        self._num_units = num_units
        self._use_peepholes = use_peepholes
        self._leak = leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._period_init_min, self._period_init_max = period_init_min, period_init_max

    def call(self, inputs: Any, state: Any) -> tuple[tf.Tensor, Any]:
        (time, x), (c, h) = inputs, state

        def dense(scope: str, size: int, memory: tf.Tensor | None = None) -> tf.Tensor:
            peephole = [memory] if self._use_peepholes and memory is not None else []
            with tf.variable_scope(scope):
                return linear([x, h, *peephole], size, bias=True)

        i, f = tf.split(tf.sigmoid(dense("mask_gates", 2 * self._num_units, c)), 2, 1)
        new_c = f * c + i * tf.tanh(dense("new_input", self._num_units))
        new_h = tf.sigmoid(dense("output_gate", self._num_units, new_c)) * tf.tanh(new_c)
        k = self._time_gate(time)
        state = LSTMStateTuple(k * new_c + (1 - k) * c, k * new_h + (1 - k) * h)
        return state.h, state

    def _time_gate(self, time: tf.Tensor) -> tf.Tensor:
        shape = [self._num_units]
        logs = math.log(self._period_init_min), math.log(self._period_init_max)

        def log_uniform(shape: Any, dtype: tf.DType, partition_info: Any = None) -> tf.Tensor:
            return tf.exp(tf.random_uniform(shape, *logs, dtype))

        period = tf.get_variable("period", shape, initializer=log_uniform)
        within_period = tf.random_uniform_initializer(0.0, period.initial_value)
        phase = tf.get_variable("phase", shape, initializer=within_period)
        ratio_on = tf.get_variable(
            "ratio_on",
            shape,
            initializer=tf.constant_initializer(self._ratio_on),
            trainable=self._trainable_ratio_on,
        )

        period, elapsed = tf.cast(period, time.dtype), time - tf.cast(phase, time.dtype)
        # The number of whole periods counts as a constant.
        remainder = elapsed + tf.stop_gradient(tf.mod(elapsed, period) - elapsed)
        cycle = tf.cast(remainder / period, tf.float32)
        opening = 2 * cycle / ratio_on
        closing_or_closed = tf.where(cycle < ratio_on, 2 - opening, self._leak * cycle)
        return tf.where(cycle < ratio_on / 2, opening, closing_or_closed)


class ConvLSTMCell(RNNCell):
    """An LSTM whose gates are convolutions (Shi et al., 2015). Shapes leave out the batch."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"input_shape {input_shape} does not suit conv_ndims={conv_ndims}")
        if initializers is not None:
            warn_unused(self, "initializers")
        self._conv_ndims = conv_ndims
        self._input_shape, self._kernel_shape = list(input_shape), list(kernel_shape)
        self._output_channels = output_channels
        self._use_bias = use_bias
        self._skip_connection = skip_connection
        self._forget_bias = forget_bias

    @property
    def state_size(self) -> Any:
        shape = tf.TensorShape([*self._input_shape[:-1], self._output_channels])
        return LSTMStateTuple(shape, shape)

    @property
    def output_size(self) -> tf.TensorShape:
        *space, channels = self._input_shape
        skipped = channels if self._skip_connection else 0
        return tf.TensorShape([*space, self._output_channels + skipped])

    def call(self, inputs: tf.Tensor, state: Any, scope: Any = None) -> tuple[tf.Tensor, Any]:
        c, h = state
        both, size = tf.concat([inputs, h], -1), 4 * self._output_channels
        kernel = tf.get_variable("kernel", [*self._kernel_shape, width(both), size], both.dtype)
        gates = tf.nn.convolution(both, kernel, "SAME")
        if self._use_bias:
            gates += tf.get_variable("biases", [size], both.dtype, tf.zeros_initializer())
        c, h = lstm_step(tf.split(gates, 4, -1), c, self._forget_bias)
        if self._skip_connection:
            h = tf.concat([h, inputs], -1)
        return h, LSTMStateTuple(c, h)


class Conv1DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` over one axis."""

    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` over two axes."""

    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    """`ConvLSTMCell` over three axes."""

    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(conv_ndims=3, name=name, **kwargs)
