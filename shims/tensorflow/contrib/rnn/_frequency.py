"""LSTMs that also run along frequency, over windows of each input (Sainath and Li, 2016)."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from ._base import RNNCell, clip, dimension, lstm_step, warn_unused, width
from ._linear import sharded_kernel

__all__ = ["BidirectionalGridLSTMCell", "GridLSTMCell", "TimeFreqLSTMCell"]


class _FrequencyCell(RNNCell):
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: Any = None,
        frequency_skip: Any = 1,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        if initializer is not None:
            warn_unused(self, "initializer")
        self._num_units = num_units
        self._use_peepholes = use_peepholes
        self._cell_clip = cell_clip
        self._num_unit_shards = num_unit_shards
        self._forget_bias = forget_bias
        self._feature_size, self._frequency_skip = feature_size, frequency_skip

    def _windows(self, inputs: tf.Tensor) -> list[tf.Tensor]:
        size, skip = self._feature_size, self._frequency_skip
        if size is None or skip is None:
            raise ValueError(f"{type(self).__name__} needs feature_size and frequency_skip")
        return [inputs[:, i : i + size] for i in range(0, width(inputs) - size + 1, skip)]

    def _dense(self, suffix: str, gates: int, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """The kernel and the bias for a window and two outputs: the last in time and frequency."""
        rows, size = self._feature_size + 2 * self._num_units, gates * self._num_units
        kernel = sharded_kernel(f"W{suffix}", rows, size, dtype, self._num_unit_shards)
        return kernel, tf.get_variable(f"B{suffix}", [size], dtype, tf.zeros_initializer())

    def _zeros(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.zeros([dimension(inputs, 0), self._num_units], inputs.dtype)


class TimeFreqLSTMCell(_FrequencyCell):
    """One LSTM for each window, which also sees the output of the window before it.

    `state_size` and `output_size` are those of one window.
    """

    @property
    def state_size(self) -> int:
        return 2 * self._num_units

    @property
    def output_size(self) -> int:
        return self._num_units

    def call(self, inputs: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        windows, units = self._windows(inputs), self._num_units
        weights = self._dense("", 4, inputs.dtype)
        gates_with_peepholes = "FIO" if self._use_peepholes else ""
        peepholes = [
            tf.get_variable(f"W_{gate}_diag", [units], inputs.dtype)
            for gate in gates_with_peepholes
        ]
        below, states = self._zeros(inputs), []
        for index, window in enumerate(windows):
            c, h = tf.split(state[:, 2 * units * index : 2 * units * (index + 1)], 2, 1)
            gates = tf.split(tf.nn.xw_plus_b(tf.concat([window, h, below], 1), *weights), 4, 1)
            c, below = lstm_step(
                gates, c, self._forget_bias, tf.tanh, peepholes, lambda c: clip(c, self._cell_clip)
            )
            states += [c, below]
        return tf.concat(states[1::2], 1), tf.concat(states, 1)


class _Axis(NamedTuple):
    """The weights of a grid's LSTM along time or along frequency."""

    kernel: tf.Tensor
    bias: tf.Tensor
    # For each gate, its weights for the memories along frequency and along time.
    peepholes: dict[str, list[tf.Tensor]]

    def gate(self, name: str, value: tf.Tensor, memories: Sequence[tf.Tensor]) -> tf.Tensor:
        for weight, memory in zip(self.peepholes.get(name, ()), memories, strict=False):
            value += weight * memory
        return tf.sigmoid(value)


class GridLSTMCell(_FrequencyCell):
    """Two LSTMs for each window, along time and along frequency (Kalchbrenner et al., 2015).

    The input may be divided into blocks, each with weights of its own. `num_frequency_blocks` has
    the number of windows in each block.
    """

    _STATE_NAME = "GridLSTMStateTuple"
    _STATE_PREFIXES: tuple[str, ...] = ("state",)

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(
            num_units, use_peepholes, cell_clip, initializer, num_unit_shards, forget_bias,
            feature_size, frequency_skip, reuse,
        )  # fmt: skip
        if num_frequency_blocks is None:
            raise ValueError("num_frequency_blocks must list the number of windows in each block")
        self._share_time_frequency_weights = share_time_frequency_weights
        self._num_frequency_blocks = list(num_frequency_blocks)
        self._start_freqindex_list = start_freqindex_list
        self._end_freqindex_list = end_freqindex_list
        self._couple_input_forget_gates = couple_input_forget_gates
        self._state_is_tuple = state_is_tuple
        fields = [
            f"{prefix}_f{window:02d}_b{block:02d}_{part}"
            for prefix in self._STATE_PREFIXES
            for block, windows in enumerate(num_frequency_blocks)
            for window in range(windows)
            for part in "cm"
        ]
        self._state_tuple_type: Any = collections.namedtuple(self._STATE_NAME, fields)  # type: ignore[misc]

    @property
    def state_tuple_type(self) -> Any:
        return self._state_tuple_type if self._state_is_tuple else None

    @property
    def state_size(self) -> Any:
        sizes = self._state_tuple_type(*[self._num_units] * len(self._state_tuple_type._fields))
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> int:
        return self._num_units * len(self._state_tuple_type._fields)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        if not self._state_is_tuple:
            state = tf.split(state, len(self._state_tuple_type._fields), 1)
        outputs, states = self._run(self._blocks(inputs), iter(state))
        state = self._state_tuple_type(*states) if self._state_is_tuple else tf.concat(states, 1)
        return tf.concat(outputs, 1), state

    def _blocks(self, inputs: tf.Tensor) -> list[list[tf.Tensor]]:
        """The windows of each block."""
        starts = self._start_freqindex_list or [0]
        ends = self._end_freqindex_list or [width(inputs)]
        if len(starts) != len(ends):
            raise ValueError(f"the blocks have {len(starts)} starts, but {len(ends)} ends")
        blocks = [self._windows(inputs[:, a:b]) for a, b in zip(starts, ends, strict=True)]
        if (counts := [len(block) for block in blocks]) != self._num_frequency_blocks:
            given = self._num_frequency_blocks
            raise ValueError(f"num_frequency_blocks is {given}, but the input gives {counts}")
        return blocks

    def _run(
        self, blocks: list[list[tf.Tensor]], state: Iterator[tf.Tensor]
    ) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """The outputs and the new state, as flat lists. Takes two parts of `state` per window."""
        outputs, states = [], []
        for block, windows in enumerate(blocks):
            frequency = time = self._axis("freq", block, windows[0].dtype)
            if not self._share_time_frequency_weights:
                time = self._axis("time", block, windows[0].dtype)
            c_frequency = h_frequency = self._zeros(windows[0])
            for window in windows:
                c_time, h_time = next(state), next(state)
                inputs, old = tf.concat([window, h_time, h_frequency], 1), (c_frequency, c_time)
                c_frequency, o_frequency = self._remember(frequency, inputs, c_frequency, old)
                c_time, o_time = self._remember(time, inputs, c_time, old)
                new = c_frequency, c_time
                h_frequency = frequency.gate("O", o_frequency, new) * tf.tanh(c_frequency)
                h_time = time.gate("O", o_time, new) * tf.tanh(c_time)
                outputs += [h_time, h_frequency]
                states += [c_time, h_time]
        return outputs, states

    def _axis(self, name: str, block: int, dtype: tf.DType) -> _Axis:
        gates = "IO" if self._couple_input_forget_gates else "FIO"
        kernel, bias = self._dense(f"_{name[0]}_{block}", len(gates) + 1, dtype)
        peepholes = {
            gate: [
                tf.get_variable(f"W_{gate}_diag_{name}{seen}_{block}", [self._num_units], dtype)
                for seen in "ft"
            ]
            for gate in (gates if self._use_peepholes else "")
        }
        return _Axis(kernel, bias, peepholes)

    def _remember(
        self, axis: _Axis, inputs: tf.Tensor, c: tf.Tensor, memories: Sequence[tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The next memory along one axis, and its output gate before the peepholes."""
        gates = tf.nn.xw_plus_b(inputs, axis.kernel, axis.bias)
        i, j, *f, o = tf.split(gates, width(gates) // self._num_units, 1)
        added = axis.gate("I", i, memories)
        kept = axis.gate("F", f[0] + self._forget_bias, memories) if f else 1 - added
        return clip(kept * c + added * tf.tanh(j), self._cell_clip), o


class BidirectionalGridLSTMCell(GridLSTMCell):
    """Two grids, which run up and down the frequencies. The second's windows may be shifted."""

    _STATE_NAME = "BidirectionalGridLSTMStateTuple"
    _STATE_PREFIXES = ("fwd_state", "bwd_state")

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: float | None = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: bool | None = None,
    ) -> None:
        super().__init__(
            num_units, use_peepholes, share_time_frequency_weights, cell_clip, initializer,
            num_unit_shards, forget_bias, feature_size, frequency_skip, num_frequency_blocks,
            start_freqindex_list, end_freqindex_list, couple_input_forget_gates, reuse=reuse,
        )  # fmt: skip
        self._backward_slice_offset = int(backward_slice_offset)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        offset, parts = self._backward_slice_offset, iter(state)
        padded = tf.pad(inputs, [[0, 0], [abs(offset), abs(offset)]])
        shifted = padded[:, abs(offset) + offset :][:, : width(inputs)]
        with tf.variable_scope("fwd"):
            up, up_states = self._run(self._blocks(inputs), parts)
        with tf.variable_scope("bwd"):
            down, down_states = self._run([block[::-1] for block in self._blocks(shifted)], parts)
        return tf.concat(up + down, 1), self._state_tuple_type(*up_states, *down_states)
