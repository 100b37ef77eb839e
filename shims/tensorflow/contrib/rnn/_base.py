"""What the cells have in common: base classes, checks, and the LSTM's update."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._diagnostics import log

Activation = Callable[[tf.Tensor], tf.Tensor]
LSTMStateTuple = tf.nn.rnn_cell.LSTMStateTuple
# An `RNNCell` gets its variables in `call`, and a `LayerRNNCell` makes them in `build`.
RNNCell: Any = tf.nn.rnn_cell.RNNCell
LayerRNNCell: Any = tf.nn.rnn_cell.GRUCell.__base__


class VectorSizes:
    """The sizes of a cell whose state and output are each one vector."""

    _num_units: int

    @property
    def state_size(self) -> int:
        return self._num_units

    @property
    def output_size(self) -> int:
        return self._num_units


class LSTMSizes:
    """The sizes of a cell whose state is its memory and its output, which may be projected."""

    _num_units: int
    _num_proj: int | None = None

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self.output_size)

    @property
    def output_size(self) -> int:
        return self._num_proj or self._num_units


def is_cell(cell: Any) -> bool:
    """Whether `cell` can stand for an `RNNCell`. TensorFlow has two unrelated classes of them."""
    return callable(cell) and hasattr(cell, "state_size") and hasattr(cell, "output_size")


def check_cell(cell: Any) -> None:
    """Raises TypeError unless `cell` can stand for an `RNNCell`."""
    if not is_cell(cell):
        raise TypeError(f"{cell!r} is not an RNNCell: it needs a state_size and an output_size")


def warn_unused(owner: Any, argument: str) -> None:
    """Says that a function or an object was given an argument that TF 1.15 did not use either."""
    name = getattr(owner, "__name__", type(owner).__name__)
    log.warn_once(f"{name}'s argument {argument} has no effect, as on TF 1.15.")


def width(inputs: Any) -> int:
    """The last dimension of a tensor or a shape, on which the size of a variable depends."""
    shape = tf.TensorShape(getattr(inputs, "shape", inputs))
    size = shape.as_list()[-1] if shape.rank else None
    if size is None:
        raise ValueError(f"the input's last dimension must be known, but its shape is {shape}")
    return size


def dimension(tensor: tf.Tensor, axis: int) -> Any:
    """The size of an axis: a number if it is known by now, and otherwise a tensor."""
    size = tf.dimension_value(tensor.shape[axis])
    return tf.shape(tensor)[axis] if size is None else size


def transpose_batch_time(x: tf.Tensor) -> tf.Tensor:
    """Swaps the first two axes. A scalar or a vector stays as it is."""
    rank = x.shape.rank
    if rank is None:
        return tf.transpose(x, tf.concat([[1, 0], tf.range(2, tf.rank(x))], 0))
    return tf.transpose(x, [1, 0, *range(2, rank)]) if rank >= 2 else x


def best_effort_input_batch_size(flat_input: Sequence[tf.Tensor]) -> Any:
    """The batch size of time-major tensors: a number if any of their shapes has it."""
    shapes = [x.shape.with_rank_at_least(2).as_list() for x in flat_input if x.shape]
    known = [shape[1] for shape in shapes if shape[1] is not None]
    return known[0] if known else tf.shape(flat_input[0])[1]


def clip(values: tf.Tensor, limit: float | None) -> tf.Tensor:
    """`values` within plus and minus `limit`, if there is one."""
    return values if limit is None else tf.clip_by_value(values, -limit, limit)


def lstm_step(
    gates: Sequence[tf.Tensor],
    c: tf.Tensor,
    forget_bias: float,
    activation: Activation = tf.tanh,
    peepholes: Sequence[tf.Tensor] | None = None,
    adjust_memory: Activation = lambda c: c,
) -> Any:
    """An LSTM's next state.

    Args:
        gates: The input gate, the candidate, the forget gate and the output gate, all unsquashed.
        c: The memory so far.
        forget_bias: Added to the forget gate.
        activation: Applied to the candidate, and to the memory on its way out.
        peepholes: The weights by which the forget, input and output gates see the memory.
        adjust_memory: Clips or normalises the new memory.
    """
    i, j, f, o = gates
    if peepholes:
        f, i = f + peepholes[0] * c, i + peepholes[1] * c
    c = adjust_memory(tf.sigmoid(f + forget_bias) * c + tf.sigmoid(i) * activation(j))
    if peepholes:
        o = o + peepholes[2] * c
    return LSTMStateTuple(c, tf.sigmoid(o) * activation(c))
