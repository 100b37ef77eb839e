"""Cells that add something to another cell."""

from __future__ import annotations

import math
from typing import Any

import tensorflow.compat.v1 as tf

from ._additive_attention import attend, attention_keys
from ._base import Activation, RNNCell, check_cell, warn_unused, width
from ._linear import linear

__all__ = [
    "AttentionCellWrapper",
    "CompiledWrapper",
    "EmbeddingWrapper",
    "HighwayWrapper",
    "InputProjectionWrapper",
    "OutputProjectionWrapper",
]


class _Wrapper(RNNCell):
    """A cell with the sizes and the state of the cell inside it."""

    def __init__(self, cell: Any, reuse: bool | None = None) -> None:
        super().__init__(_reuse=reuse)
        check_cell(cell)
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
        projected = linear(output, self._output_size, bias=True)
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
            warn_unused(self, "input_size")
        self._num_proj = num_proj
        self._activation = activation

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        projected = linear(inputs, self._num_proj, bias=True)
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


class HighwayWrapper(_Wrapper):
    """Mixes the input of `cell` into its output, through gates (Srivastava et al., 2015)."""

    def __init__(
        self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0
    ) -> None:
        super().__init__(cell)
        self._couple_carry_transform_gates = couple_carry_transform_gates
        self._carry_bias_init = carry_bias_init

    # Not `call`: the gates' variables belong to the caller's scope.
    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        outputs, state = self._cell(inputs, state, scope=scope)
        return tf.nest.map_structure(self._highway, inputs, outputs), state

    def _highway(self, inputs: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
        inputs.shape.assert_is_compatible_with(outputs.shape)
        size = width(inputs)

        def gate(name: str, initial_bias: float) -> tf.Tensor:
            kernel = tf.get_variable(f"{name}_w", [size, size])
            bias = tf.get_variable(f"{name}_b", [size], None, tf.constant_initializer(initial_bias))
            return tf.sigmoid(tf.nn.xw_plus_b(inputs, kernel, bias))

        carry = gate("carry", self._carry_bias_init)
        if self._couple_carry_transform_gates:
            return carry * inputs + (1 - carry) * outputs
        return carry * inputs + gate("transform", -self._carry_bias_init) * outputs


class CompiledWrapper(_Wrapper):
    """Marks the ops of `cell` for XLA: all of them, or only those that have no state."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)
        self._compile_stateful = compile_stateful

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[Any, Any]:
        graph = tf.get_default_graph()

        def is_compiled(node: tf.NodeDef) -> bool:
            return self._compile_stateful or not graph.op_def_for_type(node.op).is_stateful

        with tf.xla.experimental.jit_scope(is_compiled):
            return self._cell(inputs, state, scope=scope)


class AttentionCellWrapper(RNNCell):
    """Lets `cell` attend to its own last `attn_length` outputs.

    The state has three parts: that of `cell`, the last attention vector, and those outputs.
    """

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        check_cell(cell)
        if tf.nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError(f"state_is_tuple must be set for a state of size {cell.state_size}")
        if attn_length <= 0:
            raise ValueError(f"attn_length must be positive, not {attn_length}")
        self._cell = cell
        self._attn_length = attn_length
        self._attn_size = cell.output_size if attn_size is None else attn_size
        self._attn_vec_size = self._attn_size if attn_vec_size is None else attn_vec_size
        self._input_size = input_size
        self._state_is_tuple = state_is_tuple

    @property
    def _part_sizes(self) -> tuple[Any, int, int]:
        return self._cell.state_size, self._attn_size, self._attn_size * self._attn_length

    @property
    def state_size(self) -> Any:
        return self._part_sizes if self._state_is_tuple else sum(self._part_sizes)

    @property
    def output_size(self) -> int:
        return self._attn_size

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        parts = state if self._state_is_tuple else tf.split(state, self._part_sizes, 1)
        cell_state, attention, window = parts
        window = tf.reshape(window, [-1, self._attn_length, self._attn_size])

        inputs = linear([inputs, attention], self._input_size or width(inputs), bias=True)
        output, cell_state = self._cell(inputs, cell_state)
        with tf.variable_scope("attention"):
            keys, v = attention_keys(window, self._attn_vec_size, "attn_w", "attn_v")
            attention = attend(cell_state, keys, v, window)
        with tf.variable_scope("attn_output_projection"):
            output = linear([output, attention], self._attn_size, bias=True)

        window = tf.concat([window[:, 1:], output[:, None]], 1)
        parts = cell_state, attention, tf.reshape(window, [-1, self._part_sizes[2]])
        return output, parts if self._state_is_tuple else tf.concat(parts, 1)
