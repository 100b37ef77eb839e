"""Attention that only moves forward through its memory (Raffel et al., 2017)."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ._attention import _bahdanau_score, _BaseAttentionMechanism, _luong_score, projection

__all__ = [
    "BahdanauMonotonicAttention",
    "LuongMonotonicAttention",
    "monotonic_attention",
    "safe_cumprod",
]


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> tf.Tensor:
    """`tf.cumprod` of probabilities, by way of logarithms, so that a zero has a gradient."""
    with tf.name_scope(None, "SafeCumprod", [x]):
        x = tf.convert_to_tensor(x, name="x")
        smallest = np.finfo(x.dtype.as_numpy_dtype).tiny
        return tf.exp(tf.cumsum(tf.log(tf.clip_by_value(x, smallest, 1)), *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> tf.Tensor:
    """Where attention stops, if it goes on from where it last stopped.

    Args:
        p_choose_i: The probability of stopping at each position, of shape [batch, time].
        previous_attention: The last step's result. At first, it is one at position 0.
        mode: "recursive" is exact, "parallel" is its closed form, which is faster and less stable,
            and "hard" is for probabilities that are all 0 or 1.
    """
    stop = tf.convert_to_tensor(p_choose_i, name="p_choose_i")
    previous = tf.convert_to_tensor(previous_attention, name="previous_attention")
    if mode == "recursive":
        # A position is reached by passing the one before it, or by starting there.
        passed = tf.concat([tf.ones_like(stop[:, :1]), 1 - stop[:, :-1]], 1)
        reached = tf.scan(
            lambda before, position: before * position[0] + position[1],
            (tf.transpose(passed), tf.transpose(previous)),
            tf.zeros_like(stop[:, 0]),
        )
        return stop * tf.transpose(reached)
    if mode == "parallel":
        passed = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * passed * tf.cumsum(previous / tf.clip_by_value(passed, 1e-10, 1), axis=1)
    if mode == "hard":
        stop *= tf.cumsum(previous, axis=1)
        return stop * tf.cumprod(1 - stop, axis=1, exclusive=True)
    raise ValueError(f"mode must be 'recursive', 'parallel' or 'hard', not {mode!r}")


def _monotonic_probability_fn(
    score: tf.Tensor,
    previous_alignments: tf.Tensor,
    sigmoid_noise: float,
    mode: str,
    seed: int | None = None,
) -> tf.Tensor:
    """Alignments from scores. Noise in training pushes the probabilities towards 0 and 1."""
    if sigmoid_noise > 0:
        score += sigmoid_noise * tf.random_normal(tf.shape(score), dtype=score.dtype, seed=seed)
    stop = tf.cast(score > 0, score.dtype) if mode == "hard" else tf.sigmoid(score)
    return monotonic_attention(stop, previous_alignments, mode)


class _BaseMonotonicAttentionMechanism(_BaseAttentionMechanism):
    """A mechanism that starts at the memory's first position."""

    _score_bias_init: float

    def initial_alignments(self, batch_size: Any, dtype: tf.DType) -> tf.Tensor:
        return tf.one_hot(tf.zeros([batch_size], tf.int32), self._alignments_size, dtype=dtype)

    def _add_bias(self, score: tf.Tensor) -> tf.Tensor:
        initializer = tf.constant_initializer(self._score_bias_init)
        return score + tf.get_variable("attention_score_bias", [], score.dtype, initializer)


class BahdanauMonotonicAttention(_BaseMonotonicAttentionMechanism):
    """`monotonic_attention` with the scores of `BahdanauAttention`, plus a learned bias."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: tf.DType | None = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        super().__init__(
            projection("query_layer", num_units, dtype),
            memory,
            _probability_fn(sigmoid_noise, mode, sigmoid_noise_seed),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._normalize, self._name = num_units, normalize, name
        self._score_bias_init = score_bias_init

    def __call__(self, query: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(None, "bahdanau_monotonic_attention", [query]):
            query = self.query_layer(query) if self.query_layer else query
            score = self._add_bias(_bahdanau_score(query, self._keys, bool(self._normalize)))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class LuongMonotonicAttention(_BaseMonotonicAttentionMechanism):
    """`monotonic_attention` with the scores of `LuongAttention`, plus a learned bias."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: tf.DType | None = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        super().__init__(
            None,
            memory,
            _probability_fn(sigmoid_noise, mode, sigmoid_noise_seed),
            memory_sequence_length,
            projection("memory_layer", num_units, dtype),
            score_mask_value=score_mask_value,
            name=name,
        )
        self._num_units, self._scale, self._name = num_units, scale, name
        self._score_bias_init = score_bias_init

    def __call__(self, query: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.variable_scope(None, "luong_monotonic_attention", [query]):
            score = self._add_bias(_luong_score(query, self._keys, bool(self._scale)))
        alignments = self._probability_fn(score, state)
        return alignments, alignments


def _probability_fn(sigmoid_noise: float, mode: str, seed: int | None) -> Any:
    return functools.partial(
        _monotonic_probability_fn, sigmoid_noise=sigmoid_noise, mode=mode, seed=seed
    )
