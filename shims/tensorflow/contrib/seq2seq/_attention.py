"""Attention mechanisms, which align a query with a memory of shape [batch, time, depth]."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf

from ..rnn._base import dimension, width
from ._checks import check_layer

__all__ = ["AttentionMechanism", "BahdanauAttention", "LuongAttention", "hardmax"]

KeyValueFunction = Callable[[tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


class AttentionMechanism:
    """The interface: a call with a query and a state gives alignments and the next state."""

    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError

    @property
    def state_size(self) -> Any:
        raise NotImplementedError


class _BaseAttentionMechanism(AttentionMechanism):
    """Holds a memory: masked as `values`, and after `memory_layer` as `keys`."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: KeyValueFunction | None = None,
        name: str | None = None,
    ) -> None:
        check_layer("query_layer", query_layer)
        check_layer("memory_layer", memory_layer)
        if not callable(probability_fn):
            raise TypeError(f"probability_fn must be callable, not {probability_fn!r}")
        self._query_layer, self._memory_layer = query_layer, memory_layer

        def masked_probability_fn(score: tf.Tensor, previous: tf.Tensor) -> tf.Tensor:
            score = _maybe_mask_score(score, memory_sequence_length, None, score_mask_value)
            return probability_fn(score, previous)

        self._probability_fn = masked_probability_fn
        with tf.name_scope(name, "BaseAttentionMechanismInit", tf.nest.flatten(memory)):
            self._values = _prepare_memory(
                memory, memory_sequence_length, None, check_inner_dims_defined
            )
            self._keys = self._values if memory_layer is None else memory_layer(self._values)
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size = dimension(self._keys, 0)
            self._alignments_size = dimension(self._keys, 1)
        self.dtype = self._keys.dtype.name

    @property
    def query_layer(self) -> Any:
        return self._query_layer

    @property
    def memory_layer(self) -> Any:
        return self._memory_layer

    @property
    def values(self) -> tf.Tensor:
        return self._values

    @property
    def keys(self) -> tf.Tensor:
        return self._keys

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        """The alignments before the first step."""
        return tf.zeros([batch_size, self._alignments_size], dtype)

    def initial_state(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        """The mechanism's state before the first step."""
        return self.initial_alignments(batch_size, dtype)


class LuongAttention(_BaseAttentionMechanism):
    """Scores each key by its product with the query (Luong et al., 2015).

    The query must be `num_units` wide. With `scale`, the scores have a learned factor.
    """

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: tf.DType | None = None,
        custom_key_value_fn: KeyValueFunction | None = None,
        name: str = "LuongAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            lambda score, _: (probability_fn or tf.nn.softmax)(score),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name

    def __call__(self, query: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(None, "luong_attention", [query]):
            score = _luong_score(query, self._keys, bool(self._scale))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class BahdanauAttention(_BaseAttentionMechanism):
    """Scores each key by a small network on its sum with the query (Bahdanau et al., 2015).

    With `normalize`, that network's last weights are normalised (Salimans and Kingma, 2016).
    """

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        score_mask_value: Any = None,
        dtype: tf.DType | None = None,
        custom_key_value_fn: KeyValueFunction | None = None,
        name: str = "BahdanauAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            lambda score, _: (probability_fn or tf.nn.softmax)(score),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            custom_key_value_fn=custom_key_value_fn,
            name=name,
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name

    def __call__(self, query: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(None, "bahdanau_attention", [query]):
            query = self.query_layer(query) if self.query_layer else query
            score = _bahdanau_score(query, self._keys, bool(self._normalize))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


def hardmax(logits: Any, name: str | None = None) -> tf.Tensor:
    """One at the first largest entry of the last axis, and zero elsewhere."""
    with tf.name_scope(name, "Hardmax", [logits]):
        logits = tf.convert_to_tensor(logits, name="logits")
        return tf.one_hot(tf.argmax(logits, -1), dimension(logits, -1), dtype=logits.dtype)


def projection(name: str, units: int, dtype: Any) -> Any:
    """A dense layer without a bias."""
    return tf.layers.Dense(units, use_bias=False, name=name, dtype=dtype or tf.float32)


def _luong_score(query: tf.Tensor, keys: tf.Tensor, scale: Any) -> tf.Tensor:
    """The products of the query with the keys, times `scale`.

    Up to TF 1.12, `scale` was a boolean that asked for a variable. That form works too.
    """
    if not query.shape[-1:].is_compatible_with(keys.shape[-1:]):
        raise ValueError(
            f"the query is {query.shape[-1]} wide, and the keys {keys.shape[-1]}. "
            "Luong attention needs num_units to equal the cell's output size."
        )
    if scale is True:
        scale = tf.get_variable("attention_g", [], query.dtype, tf.ones_initializer())
    score = tf.squeeze(tf.matmul(query[:, None], keys, transpose_b=True), 1)
    return score if scale is None or scale is False else scale * score


def _bahdanau_score(
    processed_query: tf.Tensor,
    keys: tf.Tensor,
    attention_v: Any,
    attention_g: Any = None,
    attention_b: Any = None,
) -> tf.Tensor:
    """`v · tanh(keys + query)`. Given both `g` and `b`, `v` has the length `g`, and `b` is added.

    Up to TF 1.12, the third argument was `normalize`, and the variables were made here. That form
    works too.
    """
    if isinstance(normalize := attention_v, bool):
        units, dtype = width(keys), processed_query.dtype
        attention_v = tf.get_variable("attention_v", [units], dtype)
        if normalize:
            length = tf.constant_initializer(math.sqrt(1 / units))
            attention_g = tf.get_variable("attention_g", [], dtype, length)
            attention_b = tf.get_variable("attention_b", [units], dtype, tf.zeros_initializer())
    hidden = keys + processed_query[:, None]
    if attention_g is not None and attention_b is not None:
        attention_v = attention_g * attention_v * tf.rsqrt(tf.reduce_sum(tf.square(attention_v)))
        hidden += attention_b
    return tf.reduce_sum(attention_v * tf.tanh(hidden), 2)


def _prepare_memory(
    memory: Any,
    memory_sequence_length: Any = None,
    memory_mask: Any = None,
    check_inner_dims_defined: bool = True,
) -> Any:
    """The memory with zeros in its padding."""

    def prepare(part: Any) -> tf.Tensor:
        part = tf.convert_to_tensor(part, name="memory")
        if check_inner_dims_defined and not part.shape[2:].is_fully_defined():
            raise ValueError(f"only batch and time may be unknown in the memory: {part.shape}")
        mask = _mask(part, memory_sequence_length, memory_mask)
        if mask is None:
            return part
        return part * tf.cast(mask, part.dtype)[(..., *[None] * (part.shape.rank - 2))]

    return tf.nest.map_structure(prepare, memory)


def _maybe_mask_score(
    score: tf.Tensor,
    memory_sequence_length: Any = None,
    memory_mask: Any = None,
    score_mask_value: Any = None,
) -> tf.Tensor:
    """The scores with `score_mask_value`, by default minus infinity, for the padding."""
    mask = _mask(score, memory_sequence_length, memory_mask)
    if mask is None:
        return score
    checks = []
    if memory_sequence_length is not None:
        message = "Attention needs something to attend to, but memory_sequence_length has a 0."
        checks.append(tf.assert_positive(memory_sequence_length, message=message))
    with tf.control_dependencies(checks):
        filler = -math.inf if score_mask_value is None else score_mask_value
        return tf.where(mask, score, filler * tf.ones_like(score))


def _mask(sequences: tf.Tensor, lengths: Any, mask: Any) -> tf.Tensor | None:
    if lengths is None:
        return mask
    if mask is not None:
        raise ValueError("give either memory_sequence_length or memory_mask, not both")
    return tf.sequence_mask(lengths, dimension(sequences, 1))
