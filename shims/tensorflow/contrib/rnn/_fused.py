"""Fused cells, which take a whole time-major sequence: one tensor, or a list of time steps."""

from __future__ import annotations

import abc
from typing import Any

import tensorflow.compat.v1 as tf

from ._base import LSTMStateTuple, dimension
from ._block import LSTMBlockWeights

__all__ = [
    "FusedRNNCell",
    "FusedRNNCellAdaptor",
    "LSTMBlockFusedCell",
    "LSTMBlockWrapper",
    "TimeReversedFusedRNN",
]


class FusedRNNCell(abc.ABC):
    """The interface of a fused cell."""

    @abc.abstractmethod
    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: tf.DType | None = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        """Returns the outputs, in the form of `inputs`, and the last state."""


class FusedRNNCellAdaptor(FusedRNNCell):
    """An ordinary cell as a fused one, through `static_rnn` or `dynamic_rnn`."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell = cell
        self._use_dynamic_rnn = use_dynamic_rnn

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: tf.DType | None = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        if self._use_dynamic_rnn:
            outputs, state = tf.nn.dynamic_rnn(
                self._cell,
                _stacked(inputs),
                sequence_length,
                initial_state,
                dtype,
                time_major=True,
                scope=scope,
            )
            return _like(inputs, outputs), state
        steps = inputs if isinstance(inputs, list) else tf.unstack(inputs)
        outputs, state = tf.nn.static_rnn(
            self._cell, steps, initial_state, dtype, sequence_length, scope
        )
        return outputs if isinstance(inputs, list) else tf.stack(outputs), state


class TimeReversedFusedRNN(FusedRNNCell):
    """Runs a fused cell from the end of each sequence to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: tf.DType | None = None,
        sequence_length: Any = None,
        scope: Any = None,
    ) -> tuple[Any, Any]:
        outputs, state = self._cell(
            reverse_time(inputs, sequence_length),
            initial_state=initial_state,
            dtype=dtype,
            sequence_length=sequence_length,
            scope=scope,
        )
        return reverse_time(outputs, sequence_length), state


class LSTMBlockWrapper(tf.layers.Layer, metaclass=abc.ABCMeta):
    """Makes a fused cell of `_call_cell`, which need not heed the sequences' lengths."""

    @property
    @abc.abstractmethod
    def num_units(self) -> int:
        """The width of the output."""

    @abc.abstractmethod
    def _call_cell(
        self,
        inputs: tf.Tensor,
        initial_cell_state: tf.Tensor,
        initial_output: tf.Tensor,
        dtype: tf.DType,
        sequence_length: Any,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The memory and the output after each step."""

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        dtype: tf.DType | None = None,
        sequence_length: Any = None,
    ) -> tuple[Any, Any]:
        steps = _stacked(inputs)
        steps.shape.assert_has_rank(3)
        if initial_state is None:
            if dtype is None:
                raise ValueError("give either initial_state or dtype")
            initial_state = [tf.zeros([dimension(steps, 1), self.num_units], dtype)] * 2
        c, h = initial_state
        memories, outputs = self._call_cell(steps, c, h, dtype or c.dtype, sequence_length)
        if sequence_length is None:
            return _like(inputs, outputs), LSTMStateTuple(memories[-1], outputs[-1])

        lengths = tf.cast(sequence_length, tf.int32)
        mask = tf.sequence_mask(lengths, dimension(steps, 0), outputs.dtype)
        outputs *= tf.transpose(mask)[:, :, None]
        # With the initial state in front, a sequence's length is the index of its last state.
        last = tf.stack([lengths, tf.range(tf.size(lengths))], 1)
        state = LSTMStateTuple(
            tf.gather_nd(tf.concat([[c], memories], 0), last),
            tf.gather_nd(tf.concat([[h], outputs], 0), last),
        )
        for part in state:
            part.set_shape(outputs.shape[1:])
        return _like(inputs, outputs), state


class LSTMBlockFusedCell(LSTMBlockWeights, LSTMBlockWrapper):
    """An LSTM that runs all time steps in one op."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: bool | None = None,
        dtype: tf.DType | None = None,
        name: str = "lstm_fused_cell",
    ) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype)
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._cell_clip = cell_clip
        self._use_peephole = use_peephole

    @property
    def num_units(self) -> int:
        return self._num_units

    def build(self, input_shape: Any) -> None:
        super().build(input_shape[0] if isinstance(input_shape, list) else input_shape)

    def _call_cell(
        self,
        inputs: tf.Tensor,
        initial_cell_state: tf.Tensor = None,
        initial_output: tf.Tensor = None,
        dtype: tf.DType = None,
        sequence_length: Any = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        longest = (
            dimension(inputs, 0) if sequence_length is None else tf.reduce_max(sequence_length)
        )
        steps = tf.raw_ops.BlockLSTM(
            seq_len_max=tf.cast(longest, tf.int64),
            x=inputs,
            cs_prev=initial_cell_state,
            h_prev=initial_output,
            **self._op_arguments(inputs.dtype),
        )
        return steps.cs, steps.h


def reverse_time(steps: Any, lengths: Any) -> Any:
    """Reverses time-major sequences, and leaves their padding at the end."""
    if lengths is None:
        return steps[::-1]
    return _like(steps, tf.reverse_sequence(_stacked(steps), lengths, seq_axis=0, batch_axis=1))


def _stacked(steps: Any) -> tf.Tensor:
    return tf.stack(steps) if isinstance(steps, list) else steps


def _like(inputs: Any, outputs: tf.Tensor) -> Any:
    return tf.unstack(outputs, len(inputs)) if isinstance(inputs, list) else outputs
