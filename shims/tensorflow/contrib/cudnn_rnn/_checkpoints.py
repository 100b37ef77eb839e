"""Stores a cuDNN layer's parameters as the variables of the compatible cells would be stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf import saveables

from ._layout import Cell, Layout

__all__ = [
    "CudnnGRUSaveable",
    "CudnnLSTMSaveable",
    "CudnnParamsFormatConverterGRU",
    "CudnnParamsFormatConverterLSTM",
    "CudnnParamsFormatConverterRelu",
    "CudnnParamsFormatConverterTanh",
    "CudnnRNNReluSaveable",
    "CudnnRNNTanhSaveable",
]

Tensors = Sequence[tf.Tensor]


class CudnnParamsFormatConverter:
    """Converts between cuDNN's vector and the kernels and biases of TensorFlow's cells.

    Where cuDNN adds two biases, a cell has their sum. On the way back, each gets half.
    """

    _rnn_mode: str
    _cell_name = "basic_rnn_cell"
    # The scopes in a cell that each hold a kernel and a bias.
    _scopes: tuple[str, ...] = ("",)

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        num_proj: int | None = None,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
    ) -> None:
        sizes = num_layers, num_units, input_size
        self._layout = Layout(self._rnn_mode, *sizes, input_mode, direction, num_proj)

    def opaque_to_tf_canonical(self, opaque_param: Any) -> tuple[Tensors, Tensors]:
        """The kernels of all cells, and their biases."""
        cells = map(self._export, self._layout.to_cells(opaque_param))
        kernels, biases = zip(*cells, strict=True)
        return tf.nest.flatten(kernels), tf.nest.flatten(biases)

    def tf_canonical_to_opaque(self, tf_canonicals: Tensors, weights_proj: Any = None) -> tf.Tensor:
        """The vector for a list of all kernels and then all biases."""
        if weights_proj:
            raise ValueError("weights_proj is only for a layer with num_proj")
        count, half = len(self._scopes), len(tf_canonicals) // 2
        kernels, biases = tf_canonicals[:half], tf_canonicals[half:]
        return self._layout.from_cells([
            self._import(kernels[start : start + count], biases[start : start + count])
            for start in range(0, half, count)
        ])  # fmt: skip

    def _names(self) -> list[str]:
        """The names of the tensors that `tf_canonical_to_opaque` takes."""
        paths = ["rnn/multi_rnn_cell/cell_{}"]
        if self._layout.directions == 2:
            paths = [f"stack_bidirectional_rnn/cell_{{}}/bidirectional_rnn/{d}w" for d in "fb"]
        return [
            f"{path.format(layer)}/{self._cell_name}/{scope}{kind}"
            for kind in ("kernel", "bias")
            for layer in range(self._layout.num_layers)
            for path in paths
            for scope in self._scopes
        ]

    def _export(self, cell: Cell) -> tuple[Tensors, Tensors]:
        kernel = tf.concat([cell.input_kernel, cell.state_kernel], 0)
        return [self._reorder(kernel)], [self._reorder(cell.input_bias + cell.state_bias)]

    def _import(self, kernels: Tensors, biases: Tensors) -> Cell:
        kernel, half = self._reorder(kernels[0]), self._reorder(biases[0]) / 2
        units = self._layout.num_units
        return Cell(kernel[:-units], kernel[-units:], half, half)

    def _reorder(self, gates: tf.Tensor) -> tf.Tensor:
        """Turns either side's order of the gates into the other's."""
        return gates


class CudnnParamsFormatConverterTanh(CudnnParamsFormatConverter):
    _rnn_mode = "rnn_tanh"


class CudnnParamsFormatConverterRelu(CudnnParamsFormatConverter):
    _rnn_mode = "rnn_relu"


class CudnnParamsFormatConverterLSTM(CudnnParamsFormatConverter):
    _rnn_mode = "lstm"
    _cell_name = "cudnn_compatible_lstm_cell"

    def _reorder(self, gates: tf.Tensor) -> tf.Tensor:
        first, second, third, fourth = tf.split(gates, 4, -1)
        return tf.concat([first, third, second, fourth], -1)


class CudnnParamsFormatConverterGRU(CudnnParamsFormatConverter):
    _rnn_mode = "gru"
    _cell_name = "cudnn_compatible_gru_cell"
    _scopes = ("gates/", "candidate/input_projection/", "candidate/hidden_projection/")

    def _export(self, cell: Cell) -> tuple[Tensors, Tensors]:
        units = self._layout.num_units
        gates = Cell(*(part[..., :-units] for part in cell))
        candidate = [part[..., -units:] for part in cell]
        (kernel,), (bias,) = super()._export(gates)
        return [kernel, *candidate[:2]], [bias, *candidate[2:]]

    def _import(self, kernels: Tensors, biases: Tensors) -> Cell:
        pairs = zip(super()._import(kernels, biases), [*kernels[1:], *biases[1:]], strict=True)
        return Cell(*(tf.concat(pair, -1) for pair in pairs))


class CudnnOpaqueParamsSaveable(saveables.SaveableObject):
    """Makes a Saver store the variable `opaque_params` under the names of the compatible cells."""

    _format_converter_cls: type[CudnnParamsFormatConverter]

    def __init__(
        self,
        opaque_params: tf.Variable,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        scope: Any = None,
        name: str = "cudnn_rnn_saveable",
    ) -> None:
        self._variables = opaque_params
        self.format_converter = self._format_converter_cls(
            num_layers, num_units, input_size, None, input_mode, direction
        )
        tensors = tf.nest.flatten(self.format_converter.opaque_to_tf_canonical(opaque_params))
        prefix = getattr(scope, "name", scope)
        specs = [
            saveables.SaveSpec(tensor, "", f"{prefix}/{key}" if prefix else key)
            for tensor, key in zip(tensors, self.format_converter._names(), strict=True)
        ]
        super().__init__(tensors[0], specs, name)

    def restore(self, restored_tensors: Tensors, restored_shapes: Any) -> Any:
        params = self.format_converter.tf_canonical_to_opaque(restored_tensors)
        # The Saver may restore the vector itself too. Its layout is that of the cuDNN release
        # which wrote it, so ours must be the later assignment.
        with tf.control_dependencies(self._assignments_of_this_saver()):
            return tf.assign(self._variables, params, validate_shape=False)

    def _assignments_of_this_saver(self) -> list[tf.Operation]:
        scope = tf.get_default_graph().get_name_scope()
        return [
            op
            for op in self._variables.op.outputs[0].consumers()
            if op.type in ("Assign", "AssignVariableOp") and op.name.startswith(f"{scope}/")
        ]


class CudnnLSTMSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterLSTM


class CudnnGRUSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterGRU


class CudnnRNNTanhSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterTanh


class CudnnRNNReluSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterRelu
