"""Beam search, with the length and coverage penalties of Wu et al. (2016).

Between steps, tensors have the shape [batch, beam, ...]. The cell sees [batch * beam, ...].
"""

from __future__ import annotations

import collections
import math
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._diagnostics import log

from ..rnn._base import check_cell, dimension
from ._attention_wrapper import AttentionWrapperState
from ._beams import dimensions, gather_tree, gather_tree_from_array
from ._checks import as_embedding_fn, as_tensor, check_layer
from ._decoder import Decoder, projected_size

__all__ = [
    "BeamSearchDecoder",
    "BeamSearchDecoderOutput",
    "BeamSearchDecoderState",
    "FinalBeamSearchDecoderOutput",
]


class BeamSearchDecoderState(
    collections.namedtuple(
        "BeamSearchDecoderState",
        "cell_state log_probs finished lengths accumulated_attention_probs",
    )
):
    """The beams after a step. The last field is empty unless there is a coverage penalty."""


class BeamSearchDecoderOutput(
    collections.namedtuple("BeamSearchDecoderOutput", "scores predicted_ids parent_ids")
):
    """For each beam of a step: its score, the symbol that it added, and the beam it extends."""


class FinalBeamSearchDecoderOutput(
    collections.namedtuple("FinalBeamDecoderOutput", "predicted_ids beam_search_decoder_output")
):
    """Whole sequences, the best beam first, and the outputs of the single steps."""


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_width` best sequences for each entry of the batch.

    Args:
        cell: The cell. Any attention memory in it must have gone through `tile_batch`.
        embedding: A table, or a function from ids of shape [batch, beam] to inputs.
        start_tokens: The first symbol for each entry of the batch.
        end_token: The symbol that ends a sequence.
        initial_state: The cell's state, with batch * beam rows.
        beam_width: The number of beams.
        output_layer: Turns the cell's output into logits.
        length_penalty_weight: Above zero, it favours long sequences.
        coverage_penalty_weight: Above zero, it favours sequences that attend to all the memory.
        reorder_tensor_arrays: Whether TensorArrays in the last state, such as the alignment
            history, become tensors in the order of the final beams. That needs a batch size, or a
            length of the memory, that is not known until the graph runs.
    """

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        check_cell(cell)
        check_layer("output_layer", output_layer)
        self._cell, self._output_layer = cell, output_layer
        self._embedding_fn = as_embedding_fn(embedding)
        self._beam_width = beam_width
        self._length_penalty_weight = length_penalty_weight
        self._coverage_penalty_weight = coverage_penalty_weight
        self._reorder_tensor_arrays = reorder_tensor_arrays

        start_tokens = as_tensor("start_tokens", start_tokens, 1, tf.int32)
        self._end_token = as_tensor("end_token", end_token, 0, tf.int32)
        self._batch_size = tf.size(start_tokens)
        self._start_tokens = tf.tile(start_tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)
        self._initial_cell_state = tf.nest.map_structure(self._split_batch_beams, initial_state)
        # All beams start alike, so only the first is live.
        self._finished = self._first_beam(False, True, tf.bool)

    @property
    def batch_size(self) -> tf.Tensor:
        return self._batch_size

    @property
    def tracks_own_finished(self) -> bool:
        return True

    @property
    def output_size(self) -> BeamSearchDecoderOutput:
        return BeamSearchDecoderOutput(*[tf.TensorShape([self._beam_width])] * 3)

    @property
    def output_dtype(self) -> BeamSearchDecoderOutput:
        dtype = tf.nest.flatten(self._initial_cell_state)[0].dtype
        return BeamSearchDecoderOutput(dtype, tf.int32, tf.int32)

    def _rnn_output_size(self) -> Any:
        return projected_size(self._cell, self._output_layer)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, BeamSearchDecoderState]:
        log_probs = self._first_beam(0.0, -math.inf, self.output_dtype.scores)
        lengths = tf.zeros_like(self._start_tokens, tf.int64)
        coverage = _attention(self._initial_cell_state, self._coverage_penalty_weight)
        state = BeamSearchDecoderState(
            self._initial_cell_state,
            log_probs,
            self._finished,
            lengths,
            () if coverage is None else coverage,
        )
        return self._finished, self._start_inputs, state

    def step(
        self, time: tf.Tensor, inputs: Any, state: BeamSearchDecoderState, name: str | None = None
    ) -> tuple[Any, Any, Any, Any]:
        with tf.name_scope(name, "BeamSearchDecoderStep"):
            merged = tf.nest.map_structure(self._merge_batch_beams, (inputs, state.cell_state))
            logits, cell_state = tf.nest.map_structure(self._split_batch_beams, self._cell(*merged))
            if self._output_layer is not None:
                logits = self._output_layer(logits)
            output, state = _beam_search_step(
                time,
                logits,
                cell_state,
                state,
                self._batch_size,
                self._beam_width,
                self._end_token,
                self._length_penalty_weight,
                self._coverage_penalty_weight,
            )
            inputs = tf.cond(
                tf.reduce_all(state.finished),
                lambda: self._start_inputs,
                lambda: self._embedding_fn(output.predicted_ids),
            )
        return output, state, inputs, state.finished

    def finalize(
        self, outputs: Any, final_state: Any, sequence_lengths: Any
    ) -> tuple[FinalBeamSearchDecoderOutput, BeamSearchDecoderState]:
        # `sequence_lengths` counts by position, and beams change their positions at each step.
        lengths = final_state.lengths
        sequences = gather_tree(
            outputs.predicted_ids, outputs.parent_ids, tf.reduce_max(lengths, 1), self._end_token
        )
        if self._reorder_tensor_arrays:
            cell_state = tf.nest.map_structure(
                lambda part: self._maybe_sort_array_beams(part, outputs.parent_ids, lengths),
                final_state.cell_state,
            )
            final_state = final_state._replace(cell_state=cell_state)
        return FinalBeamSearchDecoderOutput(sequences, outputs), final_state

    def _first_beam(self, first: Any, others: Any, dtype: tf.DType) -> tf.Tensor:
        zeros = tf.zeros([self._batch_size], tf.int32)
        return tf.one_hot(zeros, self._beam_width, first, others, dtype=dtype)

    def _merge_batch_beams(self, t: Any, s: Any = None) -> Any:
        """[batch, beam, ...] as [batch * beam, ...]. The shape `s` is read from `t` itself."""
        if not _has_rows(t):
            return t
        return tf.reshape(t, [self._batch_size * self._beam_width, *dimensions(t)[2:]])

    def _split_batch_beams(self, t: Any, s: Any = None) -> Any:
        """[batch * beam, ...] as [batch, beam, ...]. The shape `s` is read from `t` itself."""
        if not _has_rows(t):
            return t
        rows, *rest = dimensions(t)
        batch = tf.get_static_value(self._batch_size)
        if batch is not None and isinstance(rows, int) and rows != batch * self._beam_width:
            raise ValueError(
                f"{t} has {rows} rows, but {batch} sequences with {self._beam_width} beams need "
                f"{batch * self._beam_width}. Repeat the initial state with tile_batch."
            )
        return tf.reshape(t, [self._batch_size, self._beam_width, *rest])

    _maybe_merge_batch_beams = _merge_batch_beams
    _maybe_split_batch_beams = _split_batch_beams

    def _maybe_sort_array_beams(self, t: Any, parent_ids: Any, sequence_length: Any) -> Any:
        if not isinstance(t, tf.TensorArray):
            return t
        batch, shape = tf.get_static_value(self._batch_size), t.element_shape
        if shape.rank:
            # TF 1.15 left an array alone if it knew all three sizes, and scripts then stack it.
            rows, columns = [*shape.as_list(), None][:2]
            if None in (batch, rows) or (rows == batch * self._beam_width and columns is None):
                return gather_tree_from_array(t.stack(), parent_ids, sequence_length)
        log.warn_once(
            f"As on TF 1.15, beam search does not reorder a TensorArray of shape {shape} in the "
            "cell's state. Pass reorder_tensor_arrays=False, or feed a batch of unknown size."
        )
        return t


def _beam_search_step(
    time: Any,
    logits: tf.Tensor,
    next_cell_state: Any,
    beam_state: BeamSearchDecoderState,
    batch_size: Any,
    beam_width: int,
    end_token: Any,
    length_penalty_weight: Any,
    coverage_penalty_weight: Any,
) -> tuple[BeamSearchDecoderOutput, BeamSearchDecoderState]:
    """Extends every beam by every symbol, and keeps the best."""
    finished, symbols = beam_state.finished, dimension(logits, -1)
    step_log_probs = _mask_probs(tf.nn.log_softmax(logits), end_token, finished)
    log_probs = beam_state.log_probs[:, :, None] + step_log_probs
    # The end token counts towards a beam's length, but not towards its penalty.
    grows = ~finished[:, :, None] & tf.not_equal(tf.range(symbols), end_token)
    lengths = beam_state.lengths[:, :, None] + tf.cast(grows, tf.int64)
    coverage = _attention(next_cell_state, coverage_penalty_weight)
    if coverage is not None:
        coverage *= tf.cast(~finished, coverage.dtype)[:, :, None]
        coverage += beam_state.accumulated_attention_probs
    scores = _get_scores(
        log_probs, lengths, length_penalty_weight, coverage_penalty_weight, finished, coverage
    )

    scores, best = tf.nn.top_k(tf.reshape(scores, [batch_size, -1]), beam_width)
    parents, chosen = best // symbols, best % symbols

    def of_parents(value: Any) -> Any:
        if isinstance(value, tf.TensorArray) or len(dimensions(value)) < 2:
            return value
        return tf.gather(value, parents, axis=1, batch_dims=1)

    had_finished = of_parents(finished)
    state = BeamSearchDecoderState(
        cell_state=tf.nest.map_structure(of_parents, next_cell_state),
        log_probs=tf.gather(tf.reshape(log_probs, [batch_size, -1]), best, axis=1, batch_dims=1),
        finished=had_finished | tf.equal(chosen, end_token),
        lengths=of_parents(beam_state.lengths) + tf.cast(~had_finished, tf.int64),
        accumulated_attention_probs=() if coverage is None else of_parents(coverage),
    )
    return BeamSearchDecoderOutput(scores, chosen, parents), state


def _mask_probs(probs: tf.Tensor, eos_token: Any, finished: Any) -> tf.Tensor:
    """Log probabilities by which a finished beam can only add the end token, at no cost."""
    only_end = tf.one_hot(eos_token, dimension(probs, -1), 0.0, probs.dtype.min, dtype=probs.dtype)
    return tf.where_v2(tf.expand_dims(finished, 2), only_end, probs)


def _length_penalty(sequence_lengths: tf.Tensor, penalty_factor: Any) -> tf.Tensor:
    return ((5 + tf.cast(sequence_lengths, tf.float32)) / 6) ** penalty_factor


def _get_scores(
    log_probs: tf.Tensor,
    sequence_lengths: tf.Tensor,
    length_penalty_weight: Any,
    coverage_penalty_weight: Any,
    finished: tf.Tensor,
    accumulated_attention_probs: tf.Tensor | None,
) -> tf.Tensor:
    scores, dtype = log_probs, log_probs.dtype
    if not _is_zero(length_penalty_weight):
        scores /= tf.cast(_length_penalty(sequence_lengths, length_penalty_weight), dtype)
    if _is_zero(coverage_penalty_weight):
        return scores
    coverage = accumulated_attention_probs
    # A position with no attention at all is padding.
    covered = tf.where_v2(tf.equal(coverage, 0), tf.ones([], dtype), tf.minimum(coverage, 1))
    penalty = tf.reduce_sum(tf.log(covered), 2) * tf.cast(coverage_penalty_weight, dtype)
    return scores + (penalty * tf.cast(finished, dtype))[:, :, None]


def _attention(cell_state: Any, coverage_penalty_weight: Any) -> tf.Tensor | None:
    """The mean of the alignments in a cell's state, if the coverage penalty needs them."""
    if _is_zero(coverage_penalty_weight):
        return None
    is_stack = isinstance(cell_state, tuple) and not isinstance(cell_state, AttentionWrapperState)
    means = [
        tf.reduce_mean(tf.nest.flatten(state.alignments), 0)
        for state in (cell_state if is_stack else [cell_state])
        if isinstance(state, AttentionWrapperState)
    ]
    if not means:
        raise ValueError("coverage_penalty_weight must be 0 for a cell that has no attention")
    return tf.reduce_mean(means, 0)


def _is_zero(weight: Any) -> bool:
    return tf.get_static_value(tf.convert_to_tensor(weight)) == 0


def _has_rows(value: Any) -> bool:
    return not isinstance(value, tf.TensorArray) and value.shape.rank != 0
