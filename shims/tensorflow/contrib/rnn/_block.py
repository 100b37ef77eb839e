"""Cells that take a whole step in one op. TensorFlow has the kernels, but not their gradients."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ._base import LayerRNNCell, LSTMSizes, LSTMStateTuple, VectorSizes, width

__all__ = ["GRUBlockCell", "GRUBlockCellV2", "LSTMBlockCell"]


class LSTMBlockWeights:
    """The variables of an LSTM layer, in the form that the block ops take."""

    _num_units: int
    _forget_bias: float
    _cell_clip: float | None
    _use_peephole: bool
    add_weight: Any

    def build(self, input_shape: tf.TensorShape) -> None:
        units = self._num_units
        self._kernel = self.add_weight("kernel", [width(input_shape) + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer=tf.zeros_initializer())
        if self._use_peephole:
            self._w_i_diag = self.add_weight("w_i_diag", [units])
            self._w_f_diag = self.add_weight("w_f_diag", [units])
            self._w_o_diag = self.add_weight("w_o_diag", [units])
        self.built = True

    def _op_arguments(self, dtype: tf.DType) -> dict[str, Any]:
        if self._use_peephole:
            wci, wcf, wco = self._w_i_diag, self._w_f_diag, self._w_o_diag
        else:
            wci = wcf = wco = tf.zeros([self._num_units], dtype)
        return {
            "w": self._kernel,
            "b": self._bias,
            "wci": wci,
            "wcf": wcf,
            "wco": wco,
            "forget_bias": self._forget_bias,
            "cell_clip": -1 if self._cell_clip is None else self._cell_clip,
            "use_peephole": self._use_peephole,
        }


class LSTMBlockCell(LSTMBlockWeights, LSTMSizes, LayerRNNCell):
    """`LSTMCell` in one op. The two can restore each other's checkpoints."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: tf.DType | None = None,
        reuse: bool | None = None,
        name: str = "lstm_cell",
    ) -> None:
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._cell_clip = cell_clip
        self._use_peephole = use_peephole
        self.input_spec = tf.layers.InputSpec(ndim=2)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        c, h = state
        step = tf.raw_ops.LSTMBlockCell(
            x=inputs, cs_prev=c, h_prev=h, **self._op_arguments(inputs.dtype)
        )
        return step.h, LSTMStateTuple(step.cs, step.h)


class GRUBlockCell(VectorSizes, LayerRNNCell):
    """`GRUCell` in one op, with variable names of its own. `cell_size` is `num_units`."""

    _NAMES = ("w_ru", "b_ru", "w_c", "b_c")

    def __init__(
        self,
        num_units: int | None = None,
        cell_size: int | None = None,
        reuse: bool | None = None,
        name: str = "gru_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name)
        sizes = [size for size in (num_units, cell_size) if size is not None]
        if len(sizes) != 1:
            raise ValueError(f"give exactly one of num_units and cell_size, not {len(sizes)}")
        self._num_units = self._cell_size = sizes[0]
        self.input_spec = tf.layers.InputSpec(ndim=2)

    def build(self, input_shape: tf.TensorShape) -> None:
        units, rows = self._num_units, width(input_shape) + self._num_units
        w_ru, b_ru, w_c, b_c = self._NAMES
        self._gate_kernel = self.add_weight(w_ru, [rows, 2 * units])
        self._gate_bias = self.add_weight(b_ru, [2 * units], initializer=tf.ones_initializer())
        self._candidate_kernel = self.add_weight(w_c, [rows, units])
        self._candidate_bias = self.add_weight(b_c, [units], initializer=tf.zeros_initializer())
        self.built = True

    def call(self, inputs: tf.Tensor, h_prev: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        h_prev.shape.assert_is_compatible_with([None, self._num_units])
        step = tf.raw_ops.GRUBlockCell(
            x=inputs,
            h_prev=h_prev,
            w_ru=self._gate_kernel,
            w_c=self._candidate_kernel,
            b_ru=self._gate_bias,
            b_c=self._candidate_bias,
        )
        return step.h, step.h


class GRUBlockCellV2(GRUBlockCell):
    """`GRUBlockCell` with the variable names of `GRUCell`."""

    _NAMES = ("gates/kernel", "gates/bias", "candidate/kernel", "candidate/bias")


def _by_name(op: tf.Operation) -> dict[str, tf.Tensor]:
    """An op's inputs and outputs except `h`, which are what its gradient's kernel takes."""
    names = [argument.name for argument in (*op.op_def.input_arg, *op.op_def.output_arg)]
    tensors = dict(zip(names, [*op.inputs, *op.outputs], strict=True))
    del tensors["h"]
    return tensors


def _kernel_gradient(x: tf.Tensor, h: tf.Tensor, d_gates: tf.Tensor) -> tf.Tensor:
    return tf.matmul(tf.concat([x, h], 1), d_gates, transpose_a=True)


@tf.RegisterGradient("LSTMBlockCell")
def _lstm_gradient(op: tf.Operation, *gradients: tf.Tensor) -> list[tf.Tensor]:
    x, _, h, kernel, *_ = op.inputs
    _, cs_grad, *_, h_grad = gradients
    d_c, d_gates, *d_peepholes = tf.raw_ops.LSTMBlockCellGrad(
        **_by_name(op), cs_grad=cs_grad, h_grad=h_grad, use_peephole=op.get_attr("use_peephole")
    )
    d_x, d_h = tf.split(tf.matmul(d_gates, kernel, transpose_b=True), [width(x), -1], 1)
    return [d_x, d_c, d_h, _kernel_gradient(x, h, d_gates), *d_peepholes, tf.reduce_sum(d_gates, 0)]


@tf.RegisterGradient("GRUBlockCell")
def _gru_gradient(op: tf.Operation, *gradients: tf.Tensor) -> list[tf.Tensor]:
    x, h, reset = op.inputs[0], op.inputs[1], op.outputs[0]
    d_x, d_h, d_candidate, d_gates = tf.raw_ops.GRUBlockCellGrad(**_by_name(op), d_h=gradients[-1])
    d_kernels = _kernel_gradient(x, h, d_gates), _kernel_gradient(x, h * reset, d_candidate)
    return [d_x, d_h, *d_kernels, tf.reduce_sum(d_gates, 0), tf.reduce_sum(d_candidate, 0)]
