"""Runs a stack of recurrent layers by the equations of cuDNN's manual."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import dimension, lstm_step, transpose_batch_time
from ..rnn._fused import reverse_time
from ._layout import Cell, Layout

# The output `h`, and for an LSTM also the memory `c`.
State = tuple[tf.Tensor, ...]


def run_stack(
    layout: Layout,
    params: Any,
    inputs: tf.Tensor,
    state: State,
    sequence_lengths: Any = None,
    time_major: bool = True,
    dropout: float = 0.0,
    seed: int | None = None,
) -> tuple[tf.Tensor, State]:
    """The last layer's outputs, with zeros in the padding, and every cell's last state.

    Args:
        layout: The sizes of the stack.
        params: The vector of all parameters.
        inputs: Of shape [time, batch, input size].
        state: The first states, each of shape [cells, batch, units].
        sequence_lengths: The length of each sequence, if they differ.
        time_major: If false, the batch is the first axis of all inputs, outputs and states.
        dropout: The share of each layer's output that the next layer does not get.
        seed: The seed of the dropout.
    """
    inputs, *parts = (tf.convert_to_tensor(value) for value in (inputs, *state))
    if not time_major:
        inputs, *parts = map(transpose_batch_time, (inputs, *parts))
    cells = layout.to_cells(params)
    inputs.shape.assert_is_compatible_with([None, None, layout.input_size])
    for part in parts:
        part.shape.assert_is_compatible_with([len(cells), inputs.shape[1], layout.num_units])

    last_states = []
    for layer in range(layout.num_layers):
        if layer and dropout:
            inputs = tf.nn.dropout(inputs, rate=dropout, seed=seed + layer if seed else None)
        outputs = []
        for is_backward in range(layout.directions):
            index = layer * layout.directions + is_backward
            steps = reverse_time(inputs, sequence_lengths) if is_backward else inputs
            first = tuple(part[index] for part in parts)
            steps, last = _run_cell(layout, cells[index], steps, first, sequence_lengths)
            outputs.append(reverse_time(steps, sequence_lengths) if is_backward else steps)
            last_states.append(last)
        inputs = tf.concat(outputs, 2)

    results = [inputs, *map(tf.stack, zip(*last_states, strict=True))]
    output, *parts = results if time_major else map(transpose_batch_time, results)
    return output, tuple(parts)


def _gru_step(from_input: tf.Tensor, from_state: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
    """The next state of a GRU that applies its reset gate after the state's matrix."""
    x, s = tf.split(from_input, 3, 1), tf.split(from_state, 3, 1)
    reset, update = tf.sigmoid(x[0] + s[0]), tf.sigmoid(x[1] + s[1])
    return update * h + (1 - update) * tf.tanh(x[2] + reset * s[2])


def _step(rnn_mode: str, from_input: tf.Tensor, from_state: tf.Tensor, state: State) -> State:
    if rnn_mode == "gru":
        return (_gru_step(from_input, from_state, state[0]),)
    if rnn_mode == "lstm":
        i, f, j, o = tf.split(from_input + from_state, 4, 1)
        c, h = lstm_step((i, j, f, o), state[1], forget_bias=0.0)
        return h, c
    activation = tf.tanh if rnn_mode == "rnn_tanh" else tf.nn.relu
    return (activation(from_input + from_state),)


def _run_cell(
    layout: Layout, cell: Cell, inputs: tf.Tensor, first: State, lengths: Any
) -> tuple[tf.Tensor, State]:
    # The input's share of the gates needs no loop.
    from_inputs = tf.tensordot(inputs, cell.input_kernel, 1) + cell.input_bias
    steps = dimension(inputs, 0)

    def advance(time: tf.Tensor, outputs: tf.TensorArray, state: State) -> Any:
        from_state = tf.nn.xw_plus_b(state[0], cell.state_kernel, cell.state_bias)
        new = _step(layout.rnn_mode, by_time.read(time), from_state, state)
        output = new[0]
        if lengths is not None:
            is_running = time < tf.cast(lengths, tf.int32)
            output = tf.where(is_running, output, tf.zeros_like(output))
            new = tuple(tf.where(is_running, *pair) for pair in zip(new, state, strict=True))
        for part, old in zip(new, state, strict=True):
            part.set_shape(old.shape)
        return time + 1, outputs.write(time, output), new

    by_time = tf.TensorArray(inputs.dtype, steps).unstack(from_inputs)
    start = 0, tf.TensorArray(inputs.dtype, steps), first
    _, outputs, last = tf.while_loop(lambda time, *_: time < steps, advance, start)
    outputs = outputs.stack()
    outputs.set_shape(inputs.shape[:2].concatenate([layout.num_units]))
    return outputs, last
