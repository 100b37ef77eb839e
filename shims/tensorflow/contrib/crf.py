"""`tf.contrib.crf`: a linear-chain conditional random field (Lafferty et al., 2001).

Throughout, `inputs` are the scores of the tags, of shape [batch, time, tags], and
`transition_params[i, j]` is the score of tag j right after tag i. An empty sequence scores zero,
and a length beyond the last step counts as all steps.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

from .rnn._base import RNNCell, VectorSizes, dimension, width

__all__ = [
    "CrfDecodeBackwardRnnCell",
    "CrfDecodeForwardRnnCell",
    "CrfForwardRnnCell",
    "crf_binary_score",
    "crf_decode",
    "crf_log_likelihood",
    "crf_log_norm",
    "crf_multitag_sequence_score",
    "crf_sequence_score",
    "crf_unary_score",
    "viterbi_decode",
]


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> tf.Tensor:
    """For each sequence, the sum of the scores of its tags."""
    tags = _without_padding(tag_indices, sequence_lengths)
    return _sum_within(tf.gather(inputs, tags, axis=2, batch_dims=2), sequence_lengths)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    """For each sequence, the sum of the scores of its transitions."""
    tags = _without_padding(tag_indices, sequence_lengths)
    scores = tf.gather_nd(transition_params, tf.stack([tags[:, :-1], tags[:, 1:]], 2))
    return _sum_within(scores, tf.convert_to_tensor(sequence_lengths) - 1)


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> tf.Tensor:
    """The score of each sequence of tags, before normalisation."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def crf_multitag_sequence_score(
    inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any
) -> tf.Tensor:
    """The log-sum-exp of the scores of all sequences whose tags `tag_bitmap` allows."""
    inputs = tf.convert_to_tensor(inputs)
    allowed = tf.where_v2(tag_bitmap, inputs, tf.constant(-math.inf, inputs.dtype))
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    """The log-sum-exp of the scores of all sequences of tags."""
    _, scores = _forward(CrfForwardRnnCell(transition_params), inputs, sequence_lengths)
    log_norm = tf.reduce_logsumexp(scores, 1)
    return tf.where(tf.greater(sequence_lengths, 0), log_norm, tf.zeros_like(log_norm))


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[tf.Tensor, Any]:
    """The log probability of each sequence of tags.

    Returns:
        Those, and the transition scores. Unless they were given, they are the variable
        "transitions".
    """
    if transition_params is None:
        transition_params = tf.get_variable("transitions", [width(inputs)] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(
    potentials: Any, transition_params: Any, sequence_length: Any
) -> tuple[tf.Tensor, tf.Tensor]:
    """The best tags for each sequence, padded with zeros, and their score."""
    cell = CrfDecodeForwardRnnCell(transition_params)
    pointers, scores = _forward(cell, potentials, sequence_length)
    transitions = _transitions(potentials, sequence_length)
    last = tf.argmax(scores, 1, output_type=tf.int32)[:, None]
    earlier, _ = tf.nn.dynamic_rnn(
        CrfDecodeBackwardRnnCell(cell.output_size),
        tf.reverse_sequence(pointers, transitions, seq_axis=1),
        transitions,
        initial_state=last,
    )
    backwards = tf.concat([last, earlier[:, :-1, 0]], 1)
    lengths = tf.minimum(tf.cast(sequence_length, tf.int32), transitions + 1)
    return tf.reverse_sequence(backwards, lengths, seq_axis=1), tf.reduce_max(scores, 1)


def viterbi_decode(score: np.ndarray, transition_params: np.ndarray) -> tuple[list[Any], Any]:
    """`crf_decode` in NumPy, for the scores of one sequence, of shape [time, tags]."""
    score = np.asarray(score)
    best, pointers = score[0], []
    for step in score[1:]:
        candidates = best[:, None] + transition_params
        pointers.append(candidates.argmax(0).astype(np.int32))
        best = (step + candidates.max(0)).astype(score.dtype)
    tags = [best.argmax()]
    for pointer in reversed(pointers):
        tags.append(pointer[tags[-1]])
    return tags[::-1], best.max()


class _TransitionCell(VectorSizes, RNNCell):
    """A cell whose state has a score for each tag at which a path may end."""

    def __init__(self, transition_params: Any) -> None:
        super().__init__()
        self._transition_params = tf.convert_to_tensor(transition_params)
        self._num_units = dimension(self._transition_params, 0)

    def _extend(self, state: tf.Tensor) -> tf.Tensor:
        """The score of each path with each next tag, of shape [batch, last tag, next tag]."""
        return state[:, :, None] + self._transition_params


class CrfForwardRnnCell(_TransitionCell):
    """One step of the forward algorithm."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[tf.Tensor, tf.Tensor]:
        state = inputs + tf.reduce_logsumexp(self._extend(state), 1)
        return state, state


class CrfDecodeForwardRnnCell(_TransitionCell):
    """One step of the Viterbi algorithm. The output is the best tag before each tag."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[tf.Tensor, tf.Tensor]:
        scores = self._extend(state)
        return tf.argmax(scores, 1, output_type=tf.int32), inputs + tf.reduce_max(scores, 1)


class CrfDecodeBackwardRnnCell(VectorSizes, RNNCell):
    """One step back along the outputs of `CrfDecodeForwardRnnCell`. The state is a tag."""

    def __init__(self, num_tags: int) -> None:
        super().__init__()
        self._num_tags, self._num_units = num_tags, 1

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> tuple[tf.Tensor, tf.Tensor]:
        tags = tf.gather(inputs, state, axis=1, batch_dims=1)
        return tags, tags


def _without_padding(tag_indices: Any, lengths: Any) -> tf.Tensor:
    """The tags with zeros in their padding, which may hold a number that is no tag, such as -1."""
    tags = tf.convert_to_tensor(tag_indices)
    return tags * tf.sequence_mask(lengths, tf.shape(tags)[1], tags.dtype)


def _sum_within(scores: tf.Tensor, lengths: Any) -> tf.Tensor:
    return tf.reduce_sum(scores * tf.sequence_mask(lengths, tf.shape(scores)[1], scores.dtype), 1)


def _transitions(inputs: Any, lengths: Any) -> tf.Tensor:
    return tf.maximum(tf.minimum(tf.cast(lengths, tf.int32), tf.shape(inputs)[1]) - 1, 0)


def _forward(cell: _TransitionCell, inputs: Any, lengths: Any) -> tuple[tf.Tensor, tf.Tensor]:
    """Runs `cell` from the first step's scores over the other steps, and one of padding.

    The padding is there because `dynamic_rnn` needs a step even where no sequence has a second.
    """
    inputs = tf.convert_to_tensor(inputs)
    rest = tf.pad(inputs[:, 1:], [[0, 0], [0, 1], [0, 0]])
    dtype = tf.int32 if isinstance(cell, CrfDecodeForwardRnnCell) else inputs.dtype
    return tf.nn.dynamic_rnn(cell, rest, _transitions(inputs, lengths), inputs[:, 0], dtype)


SHIMS = [Package("tensorflow.contrib.crf", [__name__], "a layer of your own, built on tf.scan")]
