"""What a queue checks about the shapes of its rows, and estimates of their sizes."""

from __future__ import annotations

import math

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._graph.function import Function, Specs
from tf1compat.data import FixedLengthRecordReader

# Assumed for the length of an unknown axis, and for the bytes of a string.
_GUESS = 256
# The most bytes that the optimiser puts into one chunk.
CHUNK_BYTES = 2**21


def as_enqueued(function: Function, stage: Enqueue) -> Function:
    """Adds the enqueue op's own work to a stage's function.

    That is the check of the shapes. A conditional stage gets a last output that tells whether the
    row is kept, and a bucketing stage has its bucket before that.
    """
    count = len(stage.values)
    values, rest = list(function.outputs[:count]), list(function.outputs[count:])
    declared = stage.queues[0].get_attr("shapes") if stage.queues else ()
    with function.outputs[0].graph.as_default():
        tests = []
        if stage.bucket is not None:
            bucket = tf.reshape(rest.pop(0), [])
            tests += [bucket >= 0, bucket < len(stage.queues)]
        for predicate, (_, wanted) in zip(rest, stage.conditions, strict=True):
            tests.append(tf.equal(tf.reshape(predicate, []), wanted))
        keep = [tf.reduce_all(tests)] if tests else []
        for index, proto in enumerate(declared):
            if values[index].dtype != stage.values[index].dtype.base_dtype:
                continue  # A SparseTensor, packed into strings.
            shape = tf.TensorShape([None] if stage.many else []).concatenate(tf.TensorShape(proto))
            name = f"{stage.op.name}/component_{index}"
            values[index] = _checked(values[index], shape, keep, name)
        if stage.many and not all(any(v is t for t in function.inputs) for v in values):
            values = _with_equal_lengths(values, keep, stage.op.name)
    outputs = values + ([] if stage.bucket is None else [bucket]) + keep
    return Function(function.inputs, tuple(outputs), function.effects)


def _with_equal_lengths(
    values: list[tf.Tensor], keep: list[tf.Tensor], name: str
) -> list[tf.Tensor]:
    """The values of an `enqueue_many`, which fail unless all of them hold as many rows."""
    known = {value.shape.as_list()[0] if value.shape.rank else None for value in values}
    if len(values) == 1 or (len(known) == 1 and None not in known):
        return values
    lengths = tf.stack([tf.shape(value)[0] for value in values])
    is_fine = tf.reduce_any([tf.reduce_all(tf.equal(lengths, lengths[0])), *(~k for k in keep)])
    message = "All components must have the same number of rows, but they have"
    check = tf.raw_ops.Assert(condition=is_fine, data=[message, lengths], name=name + "/lengths")
    with tf.control_dependencies([check]):
        return [tf.identity(values[0]), *values[1:]]


def _checked(
    value: tf.Tensor, shape: tf.TensorShape, keep: list[tf.Tensor], name: str
) -> tf.Tensor:
    if value.shape.is_subtype_of(shape):
        return value
    if keep:
        # A row that is not kept never meets the queue, so it may have any shape.
        filler = [0 if size is None else size for size in shape.as_list()]
        kept = value
        value = tf.cond(keep[0], lambda: kept, lambda: tf.zeros(filler, kept.dtype))
    if not value.shape.is_compatible_with(shape):
        # Hidden from shape inference, the mismatch is raised when the row arrives, as in TF1.
        value = tf.compat.v1.placeholder_with_default(value, None)
    return tf.ensure_shape(value, shape, name)


def are_static(specs: Specs) -> bool:
    """Whether all the shapes are fully known."""
    return all(spec.shape.is_fully_defined() for spec in specs)


def static_bytes(stream: plan.Plan) -> int | None:
    """The size of one row of a stream, where the graph alone decides it."""
    has_strings = any(spec.dtype == tf.string for spec in stream.specs)
    if not has_strings:
        return known_bytes(stream) if are_static(stream.specs) else None
    while isinstance(stream, plan.Unbatch | plan.Prefetch | plan.Shuffle | plan.Shared):
        stream = stream.input
    is_fixed = isinstance(stream, plan.Read) and isinstance(stream.reader, FixedLengthRecordReader)
    return known_bytes(stream) if is_fixed else None


def guess_bytes(specs: Specs) -> int:
    """Roughly the size of an element."""
    total = 0
    for spec in specs:
        sizes = [_GUESS] * 2 if spec.shape.rank is None else spec.shape.as_list()
        count = math.prod(_GUESS if size is None else size for size in sizes)
        total += count * (_GUESS if spec.dtype == tf.string else spec.dtype.size)
    return max(total, 1)


def known_bytes(stream: plan.Plan) -> int | None:
    """The size of one row of a stream, where there is more to go by than a guess."""
    specs = stream.specs
    if are_static(specs) and all(spec.dtype != tf.string for spec in specs):
        return None if analysis.stores_sparse(stream) else guess_bytes(specs)
    while isinstance(stream, plan.Unbatch | plan.Prefetch | plan.Shuffle | plan.Shared):
        stream = stream.input
    if isinstance(stream, plan.Epochs):
        return _GUESS // 4  # A producer's strings are names.
    return stream.record_bytes if isinstance(stream, plan.Read) else None
