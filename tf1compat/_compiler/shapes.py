"""The shapes and sizes of a plan's rows: what is certain, and what has to be estimated."""

from __future__ import annotations

import math

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._graph import ops
from tf1compat._graph.function import Function, Specs
from tf1compat.data import FixedLengthRecordReader

# Assumed for the length of an unknown axis, and for the bytes of a string.
_GUESS = 256
# The most bytes that the optimiser puts into one chunk.
CHUNK_BYTES = 2**21
_KEEP_THE_SIZE = {"Cast", "Identity", "Add", "Sub", "Mul", "RealDiv"}


def are_static(specs: Specs) -> bool:
    """Whether all the shapes are fully known."""
    return all(spec.shape.is_fully_defined() for spec in specs)


def static_bytes(stream: plan.Plan) -> int | None:
    """The size of one row of a stream, where the graph alone decides it."""
    has_strings = any(spec.dtype == tf.string for spec in stream.specs)
    if not has_strings:
        return known_bytes(stream) if are_static(stream.specs) else None
    return _fixed_record_bytes(stream)


def guess_bytes(specs: Specs) -> int:
    """Roughly the size of an element."""
    total = 0
    for spec in specs:
        sizes = [_GUESS] * 2 if spec.shape.rank is None else spec.shape.as_list()
        count = math.prod(_GUESS if size is None else size for size in sizes)
        total += count * (_GUESS if spec.dtype == tf.string else spec.dtype.size)
    return max(total, 1)


def known_bytes(stream: plan.Plan) -> int | None:
    """The size of one row of a stream, where its shapes or a sample of its records give one."""
    specs = stream.specs
    if are_static(specs) and all(spec.dtype != tf.string for spec in specs):
        return None if analysis.stores_sparse(stream) else guess_bytes(specs)
    stream = _maker_of(stream)
    if isinstance(stream, plan.Epochs):
        return _GUESS // 4  # A producer's strings are names.
    return stream.record_bytes if isinstance(stream, plan.Read) else None


def _maker_of(stream: plan.Plan) -> plan.Plan:
    """The nearest stage that does more than pass rows on."""
    while isinstance(stream, plan.Unbatch | plan.Prefetch | plan.Shuffle | plan.Shared):
        stream = stream.input
    return stream


def _fixed_record_bytes(stream: plan.Plan) -> int | None:
    """The length of the last component of every row, if that is a fixed-length record."""
    match _maker_of(stream):
        case plan.Read(reader=FixedLengthRecordReader(record_bytes=length)):
            return length
    return None


def with_raw_lengths(stage: plan.Map) -> Function | None:
    """The stage's function with a shape check after each DecodeRaw whose length is certain.

    Shape inference cannot know that length. It is certain if the input is a fixed-length record, or
    if any other length would raise the same InvalidArgumentError a few ops later.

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


def _required_size(tensor: tf.Tensor, depths: ops.Depths) -> int | None:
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
