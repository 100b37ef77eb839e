"""Unrolled decoders. Each returns its list of outputs and its last state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._additive_attention import attend, attention_keys
from ..rnn._base import width
from ..rnn._linear import linear

__all__ = [
    "attention_decoder",
    "embedding_attention_decoder",
    "embedding_rnn_decoder",
    "rnn_decoder",
]

Steps = Sequence[tf.Tensor]
Decoded = tuple[list[tf.Tensor], Any]
# Takes the last output and the number of the step, and gives that step's input.
LoopFunction = Callable[[tf.Tensor, int], tf.Tensor]


def rnn_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    cell: Any,
    loop_function: LoopFunction | None = None,
    scope: Any = None,
) -> Decoded:
    """Runs `cell` over the inputs. With a `loop_function`, only the first input is read."""
    with tf.variable_scope(scope or "rnn_decoder"):
        return _unroll(cell, decoder_inputs, initial_state, loop_function)


def attention_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    attention_states: tf.Tensor,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: LoopFunction | None = None,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`rnn_decoder` with the attention of Vinyals et al. (2015).

    Args:
        decoder_inputs: For each step, a tensor of shape [batch, input size].
        initial_state: The cell's first state.
        attention_states: What is attended to, of shape [batch, length, depth].
        cell: The recurrent cell.
        output_size: The width of the outputs. The default is the cell's.
        num_heads: How many attention vectors are read at each step.
        loop_function: Makes each input but the first from the last output.
        dtype: The type of the variables.
        scope: The variable scope.
        initial_state_attention: Whether the first step attends with `initial_state`, as when
            decoding is resumed. Otherwise its attention vectors are zeros.
    """
    if not decoder_inputs:
        raise ValueError("attention_decoder needs at least one input")
    if num_heads < 1:
        raise ValueError(f"num_heads must be positive, not {num_heads}")
    memory = tf.convert_to_tensor(attention_states)
    depth = width(memory)

    with tf.variable_scope(scope or "attention_decoder", dtype=dtype) as scope:
        heads = [
            attention_keys(memory, depth, f"AttnW_{head}", f"AttnV_{head}")
            for head in range(num_heads)
        ]

        def read(state: Any, reuse: bool | None = None) -> list[tf.Tensor]:
            vectors = []
            for head, (keys, v) in enumerate(heads):
                with tf.variable_scope(f"Attention_{head}", reuse=reuse):
                    vectors.append(attend(state, keys, v, memory))
            return vectors

        def step(inputs: tf.Tensor, carried: tuple[Any, list[tf.Tensor]]) -> tuple[Any, Any]:
            state, vectors = carried
            output, state = cell(linear([inputs, *vectors], width(inputs), bias=True), state)
            vectors = read(state, reuse=initial_state_attention or None)
            with tf.variable_scope("AttnOutputProjection"):
                output = linear([output, *vectors], output_size or cell.output_size, bias=True)
            return output, (state, vectors)

        if initial_state_attention:
            vectors = read(initial_state)
        else:
            vectors = [tf.zeros([tf.shape(decoder_inputs[0])[0], depth], scope.dtype)] * num_heads
        outputs, (state, _) = _unroll(step, decoder_inputs, (initial_state, vectors), loop_function)
    return outputs, state


def embedding_rnn_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """`rnn_decoder` on symbols. With `feed_previous`, a step reads the last one's best symbol."""
    with tf.variable_scope(scope or "embedding_rnn_decoder"):
        check_projection(output_projection, num_symbols)
        embedding = tf.get_variable("embedding", [num_symbols, embedding_size])
        loop = feed_argmax(embedding, output_projection, update_embedding_for_previous)
        inputs = embed(embedding, decoder_inputs)
        return rnn_decoder(inputs, initial_state, cell, loop if feed_previous else None)


def embedding_attention_decoder(
    decoder_inputs: Steps,
    initial_state: Any,
    attention_states: tf.Tensor,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_decoder` with the attention of `attention_decoder`."""
    with tf.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        check_projection(output_projection, num_symbols)
        embedding = tf.get_variable("embedding", [num_symbols, embedding_size])
        loop = feed_argmax(embedding, output_projection, update_embedding_for_previous)
        return attention_decoder(
            embed(embedding, decoder_inputs),
            initial_state,
            attention_states,
            cell,
            output_size,
            num_heads,
            loop if feed_previous else None,
            initial_state_attention=initial_state_attention,
        )


def feed_argmax(
    embedding: Any, output_projection: Any = None, update_embedding: bool = True
) -> LoopFunction:
    """A loop function that embeds the best symbol of the last output."""

    def loop_function(output: tf.Tensor, _: int) -> tf.Tensor:
        if output_projection is not None:
            output = tf.nn.xw_plus_b(output, *output_projection)
        embedded = tf.nn.embedding_lookup(embedding, tf.argmax(output, 1))
        return embedded if update_embedding else tf.stop_gradient(embedded)

    return loop_function


def embed(embedding: Any, symbols: Steps) -> list[tf.Tensor]:
    return [tf.nn.embedding_lookup(embedding, step) for step in symbols]


def check_projection(output_projection: Any, num_symbols: int) -> None:
    """Raises ValueError unless the kernel and the bias, if given, have one column per symbol."""
    if output_projection is not None:
        kernel, bias = map(tf.convert_to_tensor, output_projection)
        kernel.shape.assert_is_compatible_with([None, num_symbols])
        bias.shape.assert_is_compatible_with([num_symbols])


def _unroll(step: Any, inputs: Steps, state: Any, loop_function: LoopFunction | None) -> Decoded:
    outputs: list[tf.Tensor] = []
    for index, value in enumerate(inputs):
        if outputs:
            tf.get_variable_scope().reuse_variables()
        if outputs and loop_function is not None:
            with tf.variable_scope("loop_function"):
                value = loop_function(outputs[-1], index)
        output, state = step(value, state)
        outputs.append(output)
    return outputs, state
