"""One batch of pieces of sequences, as `SequenceQueueingStateSaver` hands it out."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

LAST_KEY_PREFIX = "STOP:"


class NextQueuedSequenceBatch:
    """The next `num_unroll` steps of several sequences, and the states that they had reached.

    A sequence goes on only once `save_state` has run for each of its states. Every attribute but
    `batch_size` has one row for each sequence.

    Attributes:
        key: Such as "00001_of_00003:name", for the second of three pieces.
        next_key: The key of the next piece, or "STOP:name".
        insertion_index: The sequence's place in the input, counted from -2**63.
        sequence: The piece's number, from 0.
        sequence_count: The number of pieces.
        length: The steps in this piece that are not padding.
        total_length: The steps in the sequence that are not padding.
        sequences: The input sequences, cut to `num_unroll` steps.
        context: The input context.
        batch_size: The number of rows, as a tensor.
    """

    def __init__(self, state_saver: Any) -> None:
        self._saver = state_saver
        self.insertion_index, self.key, piece = state_saver.take()
        self.next_key, self.length = piece["next_key"], piece["length"]
        self.sequence, self.sequence_count = piece["sequence"], piece["sequence_count"]
        self.total_length = piece["total_length"]
        self.sequences, self.context = piece["sequences"], piece["context"]
        self.batch_size = tf.size(self.key)
        self._states = piece["states"]

    def state(self, state_name: str) -> tf.Tensor:
        """The initial state for a first piece, and otherwise the one that was saved."""
        if state_name not in self._states:
            raise KeyError(f"initial_states has no {state_name!r}, only {list(self._states)}")
        return self._states[state_name]

    def save_state(self, state_name: str, value: Any, name: str | None = None) -> tf.Operation:
        """The op that passes `value` on to the next piece of each sequence."""
        current = self.state(state_name)
        with tf.name_scope(name, "InputQueueingStateSaver_SaveState", [value]):
            value = tf.convert_to_tensor(value, current.dtype, name=f"convert_{state_name}")
            if value.shape.rank not in (None, current.shape.rank):
                raise ValueError(
                    f"State {state_name!r} has shape {current.shape}, and its value {value.shape}"
                )
            value = tf.ensure_shape(value, current.shape)
            goes_on = self.sequence + 1 < self.sequence_count
            keys, values = tf.boolean_mask(self.next_key, goes_on), tf.boolean_mask(value, goes_on)
            return self._saver.insert_state(state_name, keys, values)
