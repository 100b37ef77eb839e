"""Proves that ops raise no error, for any arguments of their static shapes and dtypes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import tensorflow.compat.v2 as tf

# These take inputs of any shape. Their result, if any, has the shape of their only input.
_UNARY = {
    *("Abs", "Cast", "Ceil", "Cos", "Exp", "Floor", "Identity", "IsFinite", "IsNan", "Log"),
    *("Log1p", "LogicalNot", "Neg", "OnesLike", "Relu", "Round", "Rsqrt", "Sigmoid", "Sign"),
    *("Sin", "Snapshot", "Sqrt", "Square", "StopGradient", "Tanh", "ZerosLike"),
}
_INFALLIBLE = _UNARY | {"Const", "NoOp", "Rank", "Shape", "Size"}
_BROADCASTING = {
    *("Add", "AddV2", "Equal", "Greater", "GreaterEqual", "Less", "LessEqual", "LogicalAnd"),
    *("LogicalOr", "Maximum", "Minimum", "Mul", "NotEqual", "SelectV2", "SquaredDifference", "Sub"),
}
_BROADCASTING_FLOATS = {"Div", "FloorDiv", "FloorMod", "Pow", "RealDiv"}
_RANDOM = {"RandomStandardNormal", "RandomUniform", "TruncatedNormal"}
# Shape inference checks all that these kernels check, if it knows every shape.
_REARRANGING = {"ExpandDims", "Pack", "Squeeze", "Unpack"}
# With static shapes, these fail or not whatever values their first input holds.
_ON_ANY_FIRST_INPUT = {
    *("AdjustContrastv2", "AdjustHue", "AdjustSaturation", "EnsureShape", "Max", "Mean", "Min"),
    *("MirrorPad", "OneHot", "Pad", "PadV2", "Reshape", "ResizeBilinear", "ReverseV2", "Slice"),
    *("StridedSlice", "Sum", "Switch", "Transpose"),
}
# Broadcasting kernels stop at five axes.
_MOST_AXES = 5


def may_fail(operations: Iterable[tf.Operation], chunks: Sequence[tf.Tensor]) -> bool:
    """Whether some arguments may make one of the ops raise an error.

    Args:
        operations: The ops, inputs first. Their static shapes must be inferred, not claimed.
        chunks: Arguments whose first axes are known to be equally long.

    Returns:
        False only if every op is proved safe.
    """
    proof = _Proof(chunks)
    return not all(map(proof.add, operations))


def may_fail_by_value(operations: Iterable[tf.Operation], arguments: Sequence[tf.Tensor]) -> bool:
    """Whether the ops may fail for some arguments and not for others.

    Args:
        operations: The ops, inputs first. Their static shapes must be inferred, not claimed.
        arguments: Where the values come in. If the last is a string, its length must be fixed.

    Returns:
        False only if any error comes from the graph or from chance, and never from a row.
    """
    derived = {tensor.name for tensor in arguments}
    for op in operations:
        positions = {index for index, tensor in enumerate(op.inputs) if tensor.name in derived}
        if not positions:
            continue
        if not _ignores_values(op, positions, arguments):
            return True
        if op.type not in ("Rank", "Shape", "Size"):
            derived.update(tensor.name for tensor in op.outputs)
    return False


def _ignores_values(op: tf.Operation, positions: set[int], arguments: Sequence[tf.Tensor]) -> bool:
    """Whether the op fails or not whatever values the inputs at these positions hold."""
    if op.type == "DecodeRaw":
        return op.inputs[0] is arguments[-1]
    if op.type == "EnsureShape" and op.inputs[0].op.type == "DecodeRaw":
        return True
    if not all(op.inputs[index].shape.is_fully_defined() for index in positions):
        return False
    if op.type in _BROADCASTING_FLOATS:
        return op.outputs[0].dtype.is_floating
    if op.type in _ON_ANY_FIRST_INPUT:
        return positions == {0}
    return op.type in _INFALLIBLE | _BROADCASTING | _REARRANGING | {"AddN", "Merge"}


class _Proof:
    """Follows, op by op, which tensors have one entry for each row of the chunk."""

    def __init__(self, chunks: Sequence[tf.Tensor]) -> None:
        self._chunks = {tensor.name for tensor in chunks if _is_chunk_shaped(tensor)}

    def add(self, op: tf.Operation) -> bool:
        """Whether the op is safe, given that those before it are."""
        if not self._is_safe(op):
            return False
        if all(map(self._has_known_shape, op.inputs)):
            self._chunks.update(tensor.name for tensor in filter(_is_chunk_shaped, op.outputs))
        return True

    def _is_safe(self, op: tf.Operation) -> bool:
        if op.type == "Cast":
            return tf.string not in (op.inputs[0].dtype, op.outputs[0].dtype)
        if op.type in _INFALLIBLE:
            return True
        if op.type in _BROADCASTING:
            return self._broadcasts(op)
        if op.type in _BROADCASTING_FLOATS:
            return op.outputs[0].dtype.is_floating and self._broadcasts(op)
        if op.type in _RANDOM:
            return self._is_shape_of(op.inputs[0], op.outputs[0])
        if op.type in _REARRANGING:
            return all(tensor.shape.is_fully_defined() for tensor in (*op.inputs, *op.outputs))
        if op.type == "EnsureShape":
            return op.inputs[0].shape.is_subtype_of(tf.TensorShape(op.get_attr("shape")))
        if op.type == "ConcatV2":
            *parts, axis = op.inputs
            return all(t.name in self._chunks for t in parts) and tf.get_static_value(axis) == 1
        if op.type == "Reshape":
            return self._reshapes(op)
        return self._is_row_count(op.outputs[0]) if op.type == "StridedSlice" else False

    def _has_known_shape(self, tensor: tf.Tensor) -> bool:
        return tensor.shape.is_fully_defined() or tensor.name in self._chunks

    def _broadcasts(self, op: tf.Operation) -> bool:
        if sum(tensor.shape.rank != 0 for tensor in op.inputs) <= 1:
            return True
        rank = op.outputs[0].shape.rank
        if not all(map(self._has_known_shape, op.inputs)) or rank is None or rank > _MOST_AXES:
            return False
        if not any(tensor.name in self._chunks for tensor in op.inputs):
            return True
        return all(
            t.shape.rank == rank if t.name in self._chunks else t.shape.rank < rank
            for t in op.inputs
        )

    def _reshapes(self, op: tf.Operation) -> bool:
        (source, shape), result = op.inputs, op.outputs[0]
        if source.name in self._chunks and _is_chunk_shaped(result):
            is_as_large = source.shape[1:].num_elements() == result.shape[1:].num_elements()
            return is_as_large and self._is_shape_of(shape, result)
        size = source.shape.num_elements()
        is_constant = tf.get_static_value(shape) is not None
        return bool(size) and is_constant and size == result.shape.num_elements()

    def _is_shape_of(self, shape: tf.Tensor, result: tf.Tensor) -> bool:
        """Whether a vector holds the static shape of `result`, with the chunk's number of rows."""
        if result.shape.is_fully_defined():
            return tf.get_static_value(shape) is not None
        if shape.op.type == "Pack":
            return _is_chunk_shaped(result) and self._is_row_count(shape.op.inputs[0])
        return shape.op.type == "Shape" and shape.op.inputs[0].name in self._chunks

    def _is_row_count(self, tensor: tf.Tensor) -> bool:
        """Whether it is `tf.shape(chunk)[0]`."""
        op = tensor.op
        return (
            op.type == "StridedSlice"
            and tensor.shape.rank == 0
            and op.inputs[0].op.type == "Shape"
            and op.inputs[0].op.inputs[0].name in self._chunks
            and [_listed(bound) for bound in op.inputs[1:]] == [[0], [1], [1]]
        )


def _is_chunk_shaped(tensor: tf.Tensor) -> bool:
    """Whether the length of the first axis is unknown, and that of every other is known."""
    shape = tensor.shape
    return bool(shape.rank) and shape.as_list()[0] is None and shape[1:].is_fully_defined()


def _listed(tensor: tf.Tensor) -> list[int] | None:
    value = tf.get_static_value(tensor)
    return None if value is None else value.tolist()
