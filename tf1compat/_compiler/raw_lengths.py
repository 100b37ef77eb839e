"""Works out how many values a DecodeRaw gives, which shape inference cannot know."""

from __future__ import annotations

import math

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import plan
from tf1compat._graph import ops
from tf1compat._graph.function import Function

_KEEP_THE_SIZE = {"Cast", "Identity", "Add", "Sub", "Mul", "RealDiv"}


def with_raw_lengths(stage: plan.Map) -> Function | None:
    """The stage's function with a shape check after each DecodeRaw whose length is certain.

    It is certain if the input is a fixed-length record, or if any other length would raise the same
    InvalidArgumentError a few ops later.

    Returns:
        None if shape inference, with the lengths known, finds a mistake in the script.
    """
    function, record_bytes = stage.function, _fixed_record_bytes(stage.input)
    if "DecodeRaw" not in function.kinds:
        return function
    depths, checks = ops.nesting(function.ops), {}
    for op in function.ops:
        if op.type != "DecodeRaw" or depths[op] or op.inputs[0].shape.rank != 0:
            continue
        values = op.outputs[0]
        if record_bytes and op.inputs[0] is function.inputs[-1]:
            length: int | None = record_bytes // values.dtype.size
        else:
            length = _required_size(values, depths)
        if length:
            with op.graph.as_default():
                checks[values.name] = tf.ensure_shape(values, [length], op.name + "/length")
    try:
        return function.replacing(checks) if checks else function
    except ValueError:
        return None


def _fixed_record_bytes(rows: plan.Plan) -> int | None:
    """The length of the last component of every row, if that is a fixed-length record."""
    while isinstance(rows, plan.Shuffle | plan.Unbatch | plan.Shared):
        rows = rows.input
    if isinstance(rows, plan.Read) and isinstance(rows.reader, data.FixedLengthRecordReader):
        return rows.reader.record_bytes
    return None


def _required_size(tensor: tf.Tensor, depths: dict[tf.Operation, int]) -> int | None:
    for op in tensor.consumers():
        if depths.get(op, 1) or op.inputs[0] is not tensor:
            continue
        if op.type == "EnsureShape" and op.outputs[0].shape.is_fully_defined():
            return op.outputs[0].shape.num_elements()
        shape = tf.get_static_value(op.inputs[1]) if op.type == "Reshape" else None
        if shape is not None and -1 not in shape:
            return int(math.prod(shape))
        keeps_size = ops.kind(op) in _KEEP_THE_SIZE and all(t.shape == [] for t in op.inputs[1:])
        if keeps_size and (size := _required_size(op.outputs[0], depths)):
            return size
    return None
