"""What a queue checks about the shapes of its rows, and estimates of their sizes."""

from __future__ import annotations

import math

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.function import Function, Specs
from tf1compat._compiler.stages import Stage

# Assumed for the length of an unknown axis, and for the bytes of a string.
_GUESS = 256


def as_enqueued(function: Function, stage: Stage) -> Function:
    """Adds the enqueue op's own work to a stage's function.

    That is the check of each shape. A conditional stage gets a last output that tells whether the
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
    outputs = values + ([] if stage.bucket is None else [bucket]) + keep
    return Function(function.inputs, tuple(outputs), function.effects)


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
        return None if plan.stores_sparse(stream) else guess_bytes(specs)
    while isinstance(stream, plan.Unbatch | plan.Prefetch | plan.Shuffle | plan.Shared):
        stream = stream.input
    if isinstance(stream, plan.Epochs):
        return _GUESS // 4  # A producer's strings are names.
    return stream.record_bytes if isinstance(stream, plan.Read) else None
