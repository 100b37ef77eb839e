"""The cuDNN layers. Each has one variable, `opaque_kernel`, with all its parameters."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import dimension, width
from . import _checkpoints, _ops
from ._layout import Layout, count_directions
from ._stack import State, run_stack

__all__ = ["CudnnGRU", "CudnnLSTM", "CudnnRNNRelu", "CudnnRNNTanh"]


class _CudnnRNN(tf.layers.Layer):
    """A stack of recurrent layers.

    Args:
        num_layers: The height of the stack.
        num_units: The width of each direction of each layer.
        input_mode: "linear_input".
        direction: "unidirectional" or "bidirectional".
        dropout: The share of each layer's output that the next layer does not get, in training.
        seed: The seed of the dropout and of the default `kernel_initializer`.
        dtype: The type of the inputs and the parameters.
        kernel_initializer: Makes each gate's matrices. The default is Glorot's uniform one.
        bias_initializer: Makes each gate's biases. The default is zeros.
        name: The variable scope.
    """

    built: bool
    _rnn_mode: str
    _saveable_cls: type[_checkpoints.CudnnOpaqueParamsSaveable]
    _model_cls: Any

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Up to TF 1.4 these names were the models', whose third argument is the input's size.
        size = args[2] if len(args) > 2 else kwargs.get("input_size")
        if cls.__module__ == __name__ and isinstance(size, numbers.Integral):
            return cls._model_cls(*args, **kwargs)
        return super().__new__(cls, *args, **kwargs)

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        dropout: float = 0.0,
        seed: int | None = None,
        dtype: tf.DType = tf.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(dtype=dtype, name=name)
        if not tf.as_dtype(dtype).is_floating:
            raise ValueError(f"dtype must be a floating-point type, not {dtype}")
        self.rnn_mode, self.input_mode, self.direction = self._rnn_mode, input_mode, direction
        self.num_layers, self.num_units = num_layers, num_units
        self.num_dirs = count_directions(direction)
        self.saveable: _checkpoints.CudnnOpaqueParamsSaveable | None = None
        self._dropout, self._seed = dropout, seed
        self._kernel_initializer = kernel_initializer or tf.glorot_uniform_initializer(seed)
        self._bias_initializer = bias_initializer or tf.zeros_initializer()
        self._input_size: int | None = None

    @property
    def input_size(self) -> int:
        if self._input_size is None:
            raise ValueError("input_size is not known until the layer has been built")
        return self._input_size

    @property
    def _layout(self) -> Layout:
        sizes = self.num_layers, self.num_units, self.input_size
        return Layout(self.rnn_mode, *sizes, self.input_mode, self.direction)

    @property
    def canonical_weight_shapes(self) -> list[tuple[int, int]]:
        return self._layout.weight_shapes

    @property
    def canonical_bias_shapes(self) -> list[list[int]]:
        return self._layout.bias_shapes

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        """The shape of `h`, and for an LSTM also that of `c`."""
        shape = [self.num_layers * self.num_dirs, batch_size, self.num_units]
        return (shape, shape.copy()) if self.rnn_mode == "lstm" else (shape,)

    def build(self, input_shape: Any) -> None:
        if self.built:
            return
        self._input_size = width(tf.TensorShape(input_shape).with_rank(3))
        layout = self._layout

        def initializer(shape: Any, dtype: tf.DType, partition_info: Any = None) -> tf.Tensor:
            weights = [self._kernel_initializer(s, dtype=dtype) for s in layout.weight_shapes]
            biases = [self._bias_initializer(s, dtype=dtype) for s in layout.bias_shapes]
            return layout.from_canonical(weights, biases)

        self.kernel = self.add_weight("opaque_kernel", [layout.size], initializer=initializer)
        if not tf.executing_eagerly():
            self._create_saveable()
        self.built = True

    def _create_saveable(self) -> None:
        """Adds the saveable to the graph, unless a layer that shares the variable has done so."""
        name, key = f"{self.kernel.op.name}_saveable", tf.GraphKeys.SAVEABLE_OBJECTS
        if all(other.name != name for other in tf.get_collection(key)):
            sizes = self.num_layers, self.num_units, self.input_size
            options = self.input_mode, self.direction, tf.get_variable_scope(), name
            with tf.init_scope():  # A Saver cannot read tensors from inside a loop.
                self.saveable = self._saveable_cls(self.kernel, *sizes, *options)
            tf.add_to_collection(key, self.saveable)

    def call(
        self,
        inputs: tf.Tensor,
        initial_state: State | None = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: bool = True,
    ) -> tuple[tf.Tensor, State]:
        """The outputs and the last state. The state is a tuple, with the shapes of `state_shape`.

        Unless `time_major`, the batch is the first axis of inputs, outputs and states alike.
        """
        shapes = self.state_shape(dimension(inputs, 1 if time_major else 0))
        if initial_state is None:
            cells, rows, units = shapes[0]
            shape = [cells, rows, units] if time_major else [rows, cells, units]
            initial_state = (tf.zeros(shape, inputs.dtype),) * len(shapes)
        if not isinstance(initial_state, tuple) or len(initial_state) != len(shapes):
            raise TypeError(f"initial_state must be a tuple of {len(shapes)}, not {initial_state}")
        options = sequence_lengths, time_major, self._dropout if training else 0.0, self._seed
        return run_stack(self._layout, self.kernel, inputs, initial_state, *options)


class CudnnLSTM(_CudnnRNN):
    """LSTM layers. The state is `(h, c)`."""

    _rnn_mode = "lstm"
    _saveable_cls = _checkpoints.CudnnLSTMSaveable
    _model_cls = _ops.CudnnLSTM


class CudnnGRU(_CudnnRNN):
    """GRU layers, as `CudnnCompatibleGRUCell` computes them."""

    _rnn_mode = "gru"
    _saveable_cls = _checkpoints.CudnnGRUSaveable
    _model_cls = _ops.CudnnGRU


class CudnnRNNTanh(_CudnnRNN):
    """Plain recurrent layers with tanh."""

    _rnn_mode = "rnn_tanh"
    _saveable_cls = _checkpoints.CudnnRNNTanhSaveable
    _model_cls = _ops.CudnnRNNTanh


class CudnnRNNRelu(_CudnnRNN):
    """Plain recurrent layers with ReLU."""

    _rnn_mode = "rnn_relu"
    _saveable_cls = _checkpoints.CudnnRNNReluSaveable
    _model_cls = _ops.CudnnRNNRelu
