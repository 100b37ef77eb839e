"""Whole models: an encoder, and a decoder that starts from its last state.

`feed_previous` may be a boolean tensor. The decoder is then built both ways, under a `cond`.
"""

from __future__ import annotations

import copy
import functools
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import is_cell
from ..rnn._wrappers import EmbeddingWrapper, OutputProjectionWrapper
from ._decoders import (
    Decoded,
    LoopFunction,
    Steps,
    check_projection,
    embed,
    embedding_attention_decoder,
    embedding_rnn_decoder,
    feed_argmax,
    rnn_decoder,
)

__all__ = [
    "basic_rnn_seq2seq",
    "embedding_attention_seq2seq",
    "embedding_rnn_seq2seq",
    "embedding_tied_rnn_seq2seq",
    "one2many_rnn_seq2seq",
    "tied_rnn_seq2seq",
]

_encoder_cells: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def basic_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    dtype: tf.DType = tf.float32,
    scope: Any = None,
) -> Decoded:
    """An encoder and a decoder with the same kind of cell, and separate variables."""
    with tf.variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = tf.nn.static_rnn(_encoder_cell(cell), encoder_inputs, dtype=dtype)
        return rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    loop_function: LoopFunction | None = None,
    dtype: tf.DType = tf.float32,
    scope: Any = None,
) -> Decoded:
    """An encoder and a decoder that share their variables."""
    with tf.variable_scope("combined_tied_rnn_seq2seq") as outer:
        scope = scope or "tied_rnn_seq2seq"
        _, state = tf.nn.static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        outer.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def embedding_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> Decoded:
    """`basic_rnn_seq2seq` on symbols. Without an `output_projection`, the outputs are logits."""
    with tf.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encode(_encoder_cell(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        sizes = num_decoder_symbols, embedding_size
        decoder = functools.partial(
            embedding_rnn_decoder, decoder_inputs, state, cell, *sizes, output_projection
        )
        return _decode(decoder, feed_previous)


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> Decoded:
    """`tied_rnn_seq2seq` on symbols, with one embedding for both sides."""
    with tf.variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as scope:
        check_projection(output_projection, num_symbols)
        embedding = tf.get_variable("embedding", [num_symbols, embedding_size])
        inputs = embed(embedding, encoder_inputs), embed(embedding, decoder_inputs)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols or num_symbols)

        def decoder(feed_previous: bool, update_embedding_for_previous: bool = True) -> Decoded:
            loop = feed_argmax(embedding, output_projection, update_embedding_for_previous)
            return tied_rnn_seq2seq(*inputs, cell, loop if feed_previous else None, scope.dtype)

        return _decode(decoder, feed_previous)


def embedding_attention_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs: Steps,
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with tf.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        encoded, state = _encode(
            _encoder_cell(cell), encoder_inputs, num_encoder_symbols, embedding_size
        )
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        decoder = functools.partial(
            embedding_attention_decoder,
            decoder_inputs,
            state,
            tf.stack(encoded, 1),
            cell,
            num_decoder_symbols,
            embedding_size,
            num_heads,
            output_projection=output_projection,
            initial_state_attention=initial_state_attention,
        )
        return _decode(decoder, feed_previous)


def one2many_rnn_seq2seq(
    encoder_inputs: Steps,
    decoder_inputs_dict: Mapping[Any, Steps],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: tf.DType | None = None,
    scope: Any = None,
) -> tuple[dict[Any, Steps], dict[Any, Any]]:
    """One encoder with a decoder for each task (Luong et al., 2016).

    Returns:
        The outputs and the last states, each by the name of the task.
    """
    if not all(map(is_cell, [enc_cell, *dec_cells_dict.values()])):
        raise TypeError("enc_cell and the values of dec_cells_dict must be RNNCells")
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError("dec_cells_dict and decoder_inputs_dict must have the same keys")
    outputs: dict[Any, Steps] = {}
    states = {}
    with tf.variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encode(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size)
        for task, inputs in decoder_inputs_dict.items():
            symbols = num_decoder_symbols_dict[task]
            with tf.variable_scope(f"one2many_decoder_{task}"):
                cell = OutputProjectionWrapper(dec_cells_dict[task], symbols)
                decoder = functools.partial(
                    embedding_rnn_decoder, inputs, state, cell, symbols, embedding_size
                )
                outputs[task], states[task] = _decode(decoder, feed_previous, True)
    return outputs, states


def _encoder_cell(cell: Any) -> Any:
    """A copy of the decoder's cell. Buckets share it, since a used cell cannot be copied."""
    if cell not in _encoder_cells:
        _encoder_cells[cell] = copy.deepcopy(cell)
    return _encoder_cells[cell]


def _encode(cell: Any, symbols: Steps, num_symbols: int, embedding_size: int) -> Decoded:
    embedder = EmbeddingWrapper(cell, num_symbols, embedding_size)
    return tf.nn.static_rnn(embedder, symbols, dtype=tf.get_variable_scope().dtype)


def _decode(
    decoder: Callable[..., Decoded], feed_previous: Any, update_under_cond: bool = False
) -> Decoded:
    """Runs `decoder`. Under a `cond`, most models do not train the embeddings that are fed back."""
    if isinstance(feed_previous, bool):
        return decoder(feed_previous=feed_previous)

    def branch(feed: bool) -> Decoded:
        with tf.variable_scope(tf.get_variable_scope(), reuse=None if feed else True):
            return decoder(feed_previous=feed, update_embedding_for_previous=update_under_cond)

    return tf.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)
