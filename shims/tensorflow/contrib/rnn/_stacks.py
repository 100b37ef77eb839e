"""Stacks of bidirectional layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = ["stack_bidirectional_dynamic_rnn", "stack_bidirectional_rnn"]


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
