"""How cuDNN lays out the parameters of a stack of recurrent layers in one vector.

A *cell* is one direction of one layer. For each gate it has a matrix and a bias for the input, and
then the same for the state. All cells' matrices come first in the vector, and then all biases.
These pieces are cuDNN's *canonical* form.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

# In cuDNN's order: input, forget, candidate and output; and reset, update and candidate.
_GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
_DIRECTIONS = {"unidirectional": 1, "bidirectional": 2}
_INPUT_MODES = ("linear_input", "skip_input", "auto_select")


class Cell(NamedTuple):
    """The parameters of one cell, with the gates side by side, to multiply from the right."""

    input_kernel: tf.Tensor
    state_kernel: tf.Tensor
    input_bias: tf.Tensor
    state_bias: tf.Tensor


def check_choice(argument: str, value: str, choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {value!r}")


def count_directions(direction: str) -> int:
    check_choice("direction", direction, _DIRECTIONS)
    return _DIRECTIONS[direction]


@dataclasses.dataclass(frozen=True)
class Layout:
    """The sizes of a stack. The fields are cuDNN's arguments of the same names."""

    rnn_mode: str
    num_layers: int
    num_units: int
    input_size: int
    input_mode: str = "linear_input"
    direction: str = "unidirectional"
    num_proj: int | None = None

    def __post_init__(self) -> None:
        check_choice("rnn_mode", self.rnn_mode, _GATES)
        check_choice("input_mode", self.input_mode, _INPUT_MODES)
        check_choice("direction", self.direction, _DIRECTIONS)
        is_same_size = self.input_size == self.num_units
        if self.input_mode == "skip_input" or (self.input_mode == "auto_select" and is_same_size):
            raise NotImplementedError(
                f"input_mode={self.input_mode!r} leaves out the first layer's input matrices, "
                "which tf1compat does not implement. Use 'linear_input'."
            )
        if self.num_proj:
            raise NotImplementedError(
                "tf1compat does not implement cuDNN's num_proj. "
                "Use tf.nn.rnn_cell.LSTMCell(num_units, num_proj=...)."
            )

    @property
    def gates(self) -> int:
        return _GATES[self.rnn_mode]

    @property
    def directions(self) -> int:
        return _DIRECTIONS[self.direction]

    @property
    def input_sizes(self) -> list[int]:
        """The width of each cell's input."""
        later = [self.directions * self.num_units] * (self.num_layers - 1)
        return [size for size in [self.input_size, *later] for _ in range(self.directions)]

    @property
    def weight_shapes(self) -> list[tuple[int, int]]:
        sources = (source for size in self.input_sizes for source in (size, self.num_units))
        return [(self.num_units, source) for source in sources for _ in range(self.gates)]

    @property
    def bias_shapes(self) -> list[list[int]]:
        return [[self.num_units] for _ in self.weight_shapes]

    @property
    def size(self) -> int:
        return sum(map(math.prod, [*self.weight_shapes, *self.bias_shapes]))

    def to_canonical(self, params: Any) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
        """The matrices and the biases in a vector."""
        pieces = _cut(params, [*self.weight_shapes, *self.bias_shapes])
        return pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]

    def from_canonical(self, weights: Sequence[Any], biases: Sequence[Any]) -> tf.Tensor:
        """The inverse of `to_canonical`."""
        if not len(weights) == len(biases) == (needed := len(self.weight_shapes)):
            given = f"{len(weights)} and {len(biases)}"
            raise ValueError(f"{needed} weights and {needed} biases are needed, not {given}")
        return _join([*weights, *biases], [*self.weight_shapes, *self.bias_shapes])

    def to_cells(self, params: Any) -> list[Cell]:
        """The cells in a vector: layer by layer, and in each the forward one first."""
        pieces = _cut(params, self._cell_shapes())
        kernels = map(tf.transpose, pieces[: len(pieces) // 2])
        biases = iter(pieces[len(pieces) // 2 :])
        return [Cell(*_pair(kernels), *_pair(biases)) for _ in self.input_sizes]

    def from_cells(self, cells: Sequence[Cell]) -> tf.Tensor:
        """The inverse of `to_cells`."""
        kernels = [tf.transpose(kernel) for cell in cells for kernel in cell[:2]]
        biases = [bias for cell in cells for bias in cell[2:]]
        return _join([*kernels, *biases], self._cell_shapes())

    def _cell_shapes(self) -> list[tuple[int, ...]]:
        rows = self.gates * self.num_units
        kernels = [(rows, columns) for _, columns in self.weight_shapes[:: self.gates]]
        return [*kernels, *[(rows,)] * len(kernels)]


def _pair(items: Iterator[tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    return next(items), next(items)


def _cut(vector: Any, shapes: Sequence[Sequence[int]]) -> list[tf.Tensor]:
    pieces = tf.split(vector, [math.prod(shape) for shape in shapes])
    return [tf.reshape(piece, shape) for piece, shape in zip(pieces, shapes, strict=True)]


def _join(pieces: Sequence[Any], shapes: Sequence[Sequence[int]]) -> tf.Tensor:
    pairs = zip(pieces, shapes, strict=True)
    return tf.concat([tf.reshape(piece, [math.prod(shape)]) for piece, shape in pairs], 0)
