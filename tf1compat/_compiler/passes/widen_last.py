"""Batches narrow values, such as uint8 pixels, and casts them afterwards.

That copies a quarter of the bytes. Padding is not affected, since zero casts to zero.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph.function import Function

# How to build each op that only moves values once more, on another first input.
_REARRANGING: dict[str, Callable[[tf.Operation, tf.Tensor, str], tf.Tensor]] = {
    "EnsureShape": lambda op, values, name: tf.ensure_shape(values, op.outputs[0].shape, name),
    "Reshape": lambda op, values, name: tf.reshape(values, op.inputs[1], name),
}


def widen_last(pipeline: Plan) -> Plan:
    """Moves each widening cast that comes just before a batch to just after it."""
    return plan.bottom_up(pipeline, _cast_after)


def _cast_after(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Batch) or stage.size == 1:
        return stage
    narrowed = _narrowed(stage.input)
    if narrowed is None:
        return stage
    batches = dataclasses.replace(stage, input=narrowed)
    dtypes = [spec.dtype for spec in stage.specs]
    widen = Function.trace(lambda *batch: map(tf.cast, batch, dtypes), batches.specs)
    return plan.Map(stage.origin, batches, widen)


def _narrowed(rows: Plan) -> Plan | None:
    """The rows without the widening casts that end their preprocessing; None if there are none."""
    if isinstance(rows, plan.Prefetch | plan.Shuffle):
        narrowed = _narrowed(rows.input)
        return narrowed and dataclasses.replace(rows, input=narrowed)
    if isinstance(rows, plan.Join):
        branches = tuple(filter(None, map(_narrowed, rows.inputs)))
        dtypes = {tuple(spec.dtype for spec in branch.specs) for branch in branches}
        is_alike = len(branches) == len(rows.inputs) and len(dtypes) == 1
        return rows.with_children(branches) if is_alike else None
    if not isinstance(rows, plan.Map):
        return None
    function = rows.function
    with function.outputs[0].graph.as_default():
        narrow = {t.name: n for t in function.outputs if (n := _before_cast(t)) is not None}
        outputs = [narrow.get(tensor.name, tensor) for tensor in function.outputs]
        for index, tensor in enumerate(outputs):
            if tensor.op.type == "Shape" and tensor.op.inputs[0].name in narrow:
                outputs[index] = tf.shape(narrow[tensor.op.inputs[0].name], tensor.dtype)
    if not narrow:
        return None
    return dataclasses.replace(rows, function=dataclasses.replace(function, outputs=tuple(outputs)))


def _before_cast(tensor: tf.Tensor) -> tf.Tensor | None:
    """The tensor as it would be without the widening cast that its values come from."""
    op = tensor.op
    if op.control_inputs or op.type not in ("Cast", *_REARRANGING):
        return None
    source = op.inputs[0]
    if op.type != "Cast":
        narrow = _before_cast(source)
        return None if narrow is None else _REARRANGING[op.type](op, narrow, op.name + "/narrow")
    is_large = (source.shape.num_elements() or 2**10) >= 2**10
    widens = source.dtype.is_integer and source.dtype.size < tensor.dtype.size
    return source if is_large and widens else None
