"""LSTM cells with layer normalisation (Ba et al., 2016) or weight normalisation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import (
    Activation,
    LSTMSizes,
    LSTMStateTuple,
    RNNCell,
    clip,
    lstm_step,
    warn_unused,
    width,
)
from ._linear import Linear, linear, sharded_kernel

__all__ = ["CoupledInputForgetGateLSTMCell", "LayerNormBasicLSTMCell"]

_GATE_SCOPES = ("input", "transform", "forget", "output")


class _LayerNorm:
    """The normalisation of a cell's gates and memory, if `_layer_norm` is set."""

    _layer_norm: bool
    _norm_gain: float
    _norm_shift: float

    def _norm(self, inp: tf.Tensor, scope: str, dtype: tf.DType = tf.float32) -> tf.Tensor:
        if not self._layer_norm:
            return inp
        with tf.variable_scope(scope):
            gamma, beta = (
                tf.get_variable(name, [width(inp)], dtype, tf.constant_initializer(value))
                for name, value in (("gamma", self._norm_gain), ("beta", self._norm_shift))
            )
            mean, variance = tf.nn.moments(inp, [1], keep_dims=True)
            epsilon = 1e-3 if dtype == tf.float16 else 1e-12
            return tf.nn.batch_normalization(inp, mean, variance, beta, gamma, epsilon)

    def _split_gates(self, gates: tf.Tensor, scopes: Sequence[str]) -> list[tf.Tensor]:
        parts = zip(tf.split(gates, len(scopes), 1), scopes, strict=True)
        return [self._norm(gate, scope, gates.dtype) for gate, scope in parts]


class LayerNormBasicLSTMCell(_LayerNorm, LSTMSizes, RNNCell):
    """An LSTM with layer normalisation, and dropout on its candidate (Semeniuta et al., 2016)."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: int | None = None,
        activation: Activation = tf.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        if input_size is not None:
            warn_unused(self, "input_size")
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._activation = activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _linear(self, args: tf.Tensor) -> tf.Tensor:
        gates = linear(args, 4 * self._num_units, bias=False)
        if self._layer_norm:
            return gates
        return gates + tf.get_variable("bias", [4 * self._num_units], args.dtype)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        i, j, f, o = self._split_gates(self._linear(tf.concat([inputs, h], 1)), _GATE_SCOPES)
        candidate = self._activation(j)
        if not isinstance(self._keep_prob, float) or self._keep_prob < 1:
            candidate = tf.nn.dropout(candidate, self._keep_prob, seed=self._seed)
        c = tf.sigmoid(f + self._forget_bias) * c + tf.sigmoid(i) * candidate
        c = self._norm(c, "state", c.dtype)
        h = tf.sigmoid(o) * self._activation(c)
        return h, LSTMStateTuple(c, h)


class LayerNormLSTMCell(_LayerNorm, LSTMSizes, RNNCell):
    """`LSTMCell`, with its peepholes and projection, and optional layer normalisation."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1.0,
        activation: Activation | None = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._num_proj = num_units, num_proj
        self._use_peepholes = use_peepholes
        self._cell_clip, self._proj_clip = cell_clip, proj_clip
        self._initializer = initializer
        self._forget_bias = forget_bias
        self._activation = activation or tf.tanh
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        with tf.variable_scope(tf.get_variable_scope(), initializer=self._initializer):
            # Checkpoints hold a bias even where normalisation takes its place.
            dense = Linear([inputs, h], 4 * self._num_units, build_bias=True)
            dense._build_bias = not self._layer_norm
            c, h = lstm_step(
                self._split_gates(dense([inputs, h]), _GATE_SCOPES),
                c,
                self._forget_bias,
                self._activation,
                _peepholes(c) if self._use_peepholes else None,
                lambda c: clip(self._norm(c, "state", c.dtype), self._cell_clip),
            )
            if self._num_proj is not None:
                with tf.variable_scope("projection"):
                    h = clip(linear(h, self._num_proj, bias=False), self._proj_clip)
        return h, LSTMStateTuple(c, h)


class WeightNormLSTMCell(LSTMSizes, RNNCell):
    """An LSTM whose kernels are directions times learned lengths (Salimans and Kingma, 2016)."""

    def __init__(
        self,
        num_units: int,
        norm: bool = True,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        forget_bias: float = 1,
        activation: Activation | None = None,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse, name="wn_lstm_cell")
        self._num_units, self._num_proj = num_units, num_proj
        self._norm = norm
        self._forget_bias = forget_bias
        self._use_peepholes = use_peepholes
        self._cell_clip, self._proj_clip = cell_clip, proj_clip
        self._initializer = initializer
        self._activation = activation or tf.tanh

    def _project(self, matrices: list[tf.Tensor], size: int) -> tf.Tensor:
        widths, dtype = [width(matrix) for matrix in matrices], matrices[0].dtype
        kernel = tf.get_variable("kernel", [sum(widths), size], dtype)
        if self._norm:
            parts = [
                tf.nn.l2_normalize(part, 0) * tf.get_variable(f"norm_{index}", [size], dtype)
                for index, part in enumerate(tf.split(kernel, widths))
            ]
            kernel = tf.concat(parts, 0)
        return tf.matmul(tf.concat(matrices, 1), kernel)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        with tf.variable_scope("wn_lstm_cell", initializer=self._initializer):
            gates = self._project([inputs, h], 4 * self._num_units)
            gates += tf.get_variable("bias", [width(gates)], gates.dtype, tf.zeros_initializer())
            c, h = lstm_step(
                tf.split(gates, 4, 1),
                c,
                self._forget_bias,
                self._activation,
                _peepholes(c) if self._use_peepholes else None,
                lambda c: clip(c, self._cell_clip),
            )
            if self._num_proj is not None:
                with tf.variable_scope("projection"):
                    h = clip(self._project([h], self._num_proj), self._proj_clip)
        return h, LSTMStateTuple(c, h)


class CoupledInputForgetGateLSTMCell(_LayerNorm, LSTMSizes, RNNCell):
    """An LSTM whose input gate is one minus its forget gate (Greff et al., 2015)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation = tf.tanh,
        reuse: bool | None = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(_reuse=reuse)
        if initializer is not None:
            warn_unused(self, "initializer")
        self._num_units, self._num_proj = num_units, num_proj
        self._use_peepholes = use_peepholes
        self._proj_clip = proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._forget_bias = forget_bias
        self._state_is_tuple = state_is_tuple
        self._activation = activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift

    @property
    def state_size(self) -> Any:
        return super().state_size if self._state_is_tuple else sum(super().state_size)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        units, dtype = self._num_units, inputs.dtype
        c, h = state if self._state_is_tuple else tf.split(state, [units, self.output_size], 1)
        inputs = tf.concat([inputs, h], 1)
        kernel = sharded_kernel("W", width(inputs), 3 * units, dtype, self._num_unit_shards)
        bias = tf.get_variable("B", [3 * units], dtype, tf.zeros_initializer())
        gates = tf.matmul(inputs, kernel)
        j, f, o = self._split_gates(gates if self._layer_norm else gates + bias, _GATE_SCOPES[1:])

        if self._use_peepholes:
            f += tf.get_variable("W_F_diag", [units], dtype) * c
        kept = tf.sigmoid(f + self._forget_bias)
        c = self._norm(kept * c + (1 - kept) * self._activation(j), "state", dtype)
        if self._use_peepholes:
            o += tf.get_variable("W_O_diag", [units], dtype) * c
        h = tf.sigmoid(o) * self._activation(c)

        if self._num_proj is not None:
            projection = sharded_kernel("W_P", units, self._num_proj, dtype, self._num_proj_shards)
            h = clip(tf.matmul(h, projection), self._proj_clip)
        return h, LSTMStateTuple(c, h) if self._state_is_tuple else tf.concat([c, h], 1)


def _peepholes(c: tf.Tensor) -> list[tf.Tensor]:
    return [tf.get_variable(f"w_{gate}_diag", [width(c)], c.dtype) for gate in "fio"]
