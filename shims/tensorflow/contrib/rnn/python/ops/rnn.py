"""The cell wrappers and stacked RNNs of `tf.contrib.rnn`, with TF 1.15's variable names."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

__all__ = [
    "EmbeddingWrapper",
    "InputProjectionWrapper",
    "OutputProjectionWrapper",
    "stack_bidirectional_dynamic_rnn",
    "stack_bidirectional_rnn",
]

Activation = Callable[[tf.Tensor], tf.Tensor]


def _linear(
    args: Any,
    output_size: int,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
) -> tf.Tensor:
    """`concat(args) @ kernel + bias`, with the variables in the current scope."""
    matrices = tf.nest.flatten(args)
    if not matrices or any(m.shape.rank != 2 or m.shape.as_list()[1] is None for m in matrices):
        shapes = [matrix.shape for matrix in matrices]
        raise ValueError(f"a projection needs 2-D inputs of known width, not shapes {shapes}")
    inputs = tf.concat(matrices, 1) if matrices[1:] else matrices[0]
    shape = [inputs.shape.as_list()[1], output_size]
    outputs = tf.matmul(inputs, tf.get_variable("kernel", shape, inputs.dtype, kernel_initializer))
    if not bias:
        return outputs
    initializer = tf.zeros_initializer() if bias_initializer is None else bias_initializer
    with tf.variable_scope(tf.get_variable_scope(), auxiliary_name_scope=False) as scope:
        scope.set_partitioner(None)
        offsets = tf.get_variable("bias", [output_size], inputs.dtype, initializer)
    return tf.nn.bias_add(outputs, offsets)


class _Wrapper(tf.nn.rnn_cell.RNNCell):
    """A cell with the sizes and the state of the cell inside it."""

    def __init__(self, cell: Any, reuse: bool | None) -> None:
        super().__init__(_reuse=reuse)
        if not (callable(cell) and hasattr(cell, "state_size") and hasattr(cell, "output_size")):
            raise TypeError(f"cell must be an RNNCell, not {cell!r}")
        self._cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: tf.DType) -> Any:
        with tf.name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return self._cell.zero_state(batch_size, dtype)


class OutputProjectionWrapper(_Wrapper):
    """Projects the output of `cell` to `output_size` units."""

    def __init__(
        self,
        cell: Any,
        output_size: int,
        activation: Activation | None = None,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(cell, reuse)
        if output_size < 1:
            raise ValueError(f"output_size must be positive, not {output_size}")
        self._output_size = output_size
        self._activation = activation

    @property
    def output_size(self) -> int:
        return self._output_size

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        output, state = self._cell(inputs, state)
        projected = _linear(output, self._output_size, bias=True)
        return self._activation(projected) if self._activation else projected, state


class InputProjectionWrapper(_Wrapper):
    """Projects the input of `cell` to `num_proj` units."""

    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Activation | None = None,
        input_size: int | None = None,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(cell, reuse)
        if input_size is not None:
            tf.logging.warning("input_size has no effect: the width comes from the input.")
        self._num_proj = num_proj
        self._activation = activation

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        projected = _linear(inputs, self._num_proj, bias=True)
        return self._cell(self._activation(projected) if self._activation else projected, state)


class EmbeddingWrapper(_Wrapper):
    """Gives `cell` the embedding of each integer input."""

    def __init__(
        self,
        cell: Any,
        embedding_classes: int,
        embedding_size: int,
        initializer: Any = None,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(cell, reuse)
        self._table_shape = embedding_classes, embedding_size
        if min(self._table_shape) < 1:
            raise ValueError(f"the embedding's sizes must be positive, not {self._table_shape}")
        self._initializer = initializer

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        unit_variance = tf.random_uniform_initializer(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or tf.get_variable_scope().initializer or unit_variance
        with tf.device("/cpu:0"):
            dtype = tf.nest.flatten(state)[0].dtype
            table = tf.get_variable("embedding", self._table_shape, dtype, initializer)
            embedded = tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1]))
        return self._cell(embedded, state)


def stack_bidirectional_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: Sequence[tf.Tensor],
    initial_states_fw: Sequence[Any] | None = None,
    initial_states_bw: Sequence[Any] | None = None,
    dtype: tf.DType | None = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """Unrolled bidirectional layers, each reading both directions of the one below."""

    def layer(below: Any, forward: Any, backward: Any, *states: Any) -> Any:
        return tf.nn.static_bidirectional_rnn(
            forward, backward, below, *states, dtype, sequence_length, tf.get_variable_scope()
        )

    return _stack(layer, inputs, cells_fw, cells_bw, initial_states_fw, initial_states_bw, scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: tf.Tensor,
    initial_states_fw: Sequence[Any] | None = None,
    initial_states_bw: Sequence[Any] | None = None,
    dtype: tf.DType | None = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    """`stack_bidirectional_rnn` with loops in the graph, over one tensor of all time steps."""

    def layer(below: Any, forward: Any, backward: Any, *states: Any) -> Any:
        options = dtype, parallel_iterations, swap_memory, time_major
        outputs, last_states = tf.nn.bidirectional_dynamic_rnn(
            forward, backward, below, sequence_length, *states, *options
        )
        return tf.concat(outputs, 2), *last_states

    return _stack(layer, inputs, cells_fw, cells_bw, initial_states_fw, initial_states_bw, scope)


def _stack(
    layer: Callable[..., Any],
    inputs: Any,
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    states_fw: Sequence[Any] | None,
    states_bw: Sequence[Any] | None,
    scope: Any,
) -> tuple[Any, tuple[Any, ...], tuple[Any, ...]]:
    absent = [None] * len(cells_fw)
    columns = cells_fw, cells_bw, states_fw or absent, states_bw or absent
    lengths = [len(column) for column in columns]
    if not cells_fw or len(set(lengths)) > 1:
        raise ValueError(f"each layer needs two cells and two initial states, but got {lengths}")
    last_states = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for depth, parts in enumerate(zip(*columns, strict=True)):
            with tf.variable_scope(f"cell_{depth}"):
                inputs, *states = layer(inputs, *parts)
            last_states.append(states)
    forward, backward = zip(*last_states, strict=True)
    return inputs, forward, backward


SHIMS = [Alias("tensorflow.contrib.rnn.python.ops.rnn", __name__, "tf.keras.layers.Bidirectional")]
