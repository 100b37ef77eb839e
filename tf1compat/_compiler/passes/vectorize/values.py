"""What a tensor of one row becomes in a chunk. One that all rows share stays a plain tensor."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import graphs

_MOST_REPEATED_VALUES = 2**14


class NoVectorForm(Exception):
    """An op cannot run on a chunk, or not with exactly the same results."""


@dataclasses.dataclass(frozen=True)
class Stacked:
    """The rows' tensors, all of one shape, along a new first axis."""

    tensor: tf.Tensor


@dataclasses.dataclass(frozen=True)
class Padded:
    """The rows' tensors, of several shapes, padded by a batch. They can only be passed on."""

    tensor: tf.Tensor


@dataclasses.dataclass(frozen=True)
class Ragged:
    """One of the three tensors of a variable-length feature, for the whole chunk, in row order.

    Attributes:
        role: "indices", "values" or "shape".
    """

    role: str
    indices: tf.Tensor
    values: tf.Tensor
    shape: tf.Tensor

    def padded(self) -> tf.Tensor:
        """The values, each row padded to the longest."""
        sparse = tf.SparseTensor(self.indices, self.values, self.shape)
        return tf.sparse.to_dense(sparse, validate_indices=False)

    def lengths(self) -> tf.Tensor:
        """How many values each row has."""
        ones = tf.ones_like(self.indices[:, 0], tf.int32)
        return tf.math.unsorted_segment_sum(ones, self.indices[:, 0], self.shape[0])


@dataclasses.dataclass(frozen=True)
class Site:
    """One op of the row function and its inputs in the chunk: what a rule is given.

    Attributes:
        op: The op, for one row. Its static shapes were inferred, so they can be trusted.
        values: What its inputs have become.
        rows: The number of rows in the chunk.
        is_random: Whether an unseeded random op leads to it, so that no two runs agree anyway.
        aligned: Whether each chunk is exactly one of the script's batches.
    """

    op: tf.Operation
    values: Sequence[Any]
    rows: tf.Tensor
    is_random: bool
    aligned: bool

    @property
    def has_ragged(self) -> bool:
        """Whether an input's length differs from row to row."""
        return any(isinstance(value, Ragged) for value in self.values)

    def shared(self, index: int) -> tf.Tensor:
        """An input that must be the same for all rows."""
        require(isinstance(self.values[index], tf.Tensor))
        return self.values[index]

    def constant(self, index: int) -> Any:
        """The value of an input that must be known now."""
        value = tf.get_static_value(self.op.inputs[index])
        require(value is not None)
        return value.tolist()

    def stacked(self, index: int) -> tf.Tensor:
        """An input with a first axis for the rows, repeated if they share it."""
        return stack(self.values[index], self.rows)

    def broadcastable(self, index: int, rank: int) -> tf.Tensor:
        """An input with its own axes lined up against those of a result of this rank."""
        if not isinstance(self.values[index], Stacked):
            return self.shared(index)
        shape, tensor = self.shape(self.op.inputs[index]), self.values[index].tensor
        padding = [1] * (rank - len(shape))
        return tf.reshape(tensor, [self.rows, *padding, *shape]) if padding else tensor

    def axis(self, axis: int) -> int:
        """Where an axis of a row is in a chunk."""
        return axis + 1 if axis >= 0 else axis

    def shape(self, tensor: tf.Tensor) -> list[int]:
        """The shape of an input or an output for one row, which must be known now."""
        require(tensor.shape.is_fully_defined())
        return tensor.shape.as_list()

    def apply(self, *inputs: Any, **attributes: Any) -> list[tf.Tensor]:
        """Builds the same op on other inputs, with the named integer attributes changed."""
        kept = attributes_of(self.op)
        kept |= {key: tf.compat.v1.AttrValue(i=value) for key, value in attributes.items()}
        tensors = [
            new if isinstance(new, tf.Tensor) else tf.convert_to_tensor(new, old.dtype.base_dtype)
            for new, old in zip(inputs, self.op.inputs, strict=True)
        ]
        return list(graphs.add_op(self.op.type, self.op.type, tensors, kept).outputs)


def attributes_of(op: tf.Operation) -> dict[str, Any]:
    """The attributes for a copy of the op."""
    return {key: value for key, value in op.node_def.attr.items() if key != "_class"}


def require(condition: object) -> None:
    """Gives up on the op unless the condition holds."""
    if not condition:
        raise NoVectorForm


def stack(value: Any, rows: tf.Tensor) -> tf.Tensor:
    """The value with a first axis for the rows."""
    if isinstance(value, Stacked):
        return value.tensor
    require(isinstance(value, tf.Tensor) and value.shape.is_fully_defined())
    require(value.shape.num_elements() <= _MOST_REPEATED_VALUES)
    return tf.gather(value[None], tf.zeros([rows], tf.int32))
