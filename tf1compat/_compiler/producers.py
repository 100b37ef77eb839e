"""Recognises input producers: a fixed list, perhaps shuffled, enqueued once per epoch."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat import _tensorflow
from tf1compat._compiler import ops, plan
from tf1compat._compiler.function import Function
from tf1compat._compiler.stages import Stage


def as_producer(stage: Stage, stream: plan.Plan, function: Function) -> plan.Epochs | None:
    """The stage as `Epochs`, or None if its list may differ from one epoch to the next."""
    if not (stage.many and isinstance(stream, plan.Count) and len(function.outputs) == 1):
        return None
    rows = function.outputs[0]
    while rows.op.type == "Identity" and all(
        c.type == "Placeholder" for c in rows.op.control_inputs
    ):
        rows = rows.op.inputs[0]
    shuffler = rows.op if rows.op.type == "RandomShuffle" and not rows.op.control_inputs else None
    if shuffler:
        rows = shuffler.inputs[0]
    counter = function.inputs[0]
    listing = Function(function.inputs, (rows,))
    uses_count = rows is counter or any(t is counter for op in listing.ops for t in op.inputs)
    if uses_count or not all(map(_is_fixed, listing.ops)):
        return None
    seeds = None
    if shuffler and ops.is_seeded(shuffler):
        seeds = shuffler.get_attr("seed"), shuffler.get_attr("seed2")
    return plan.Epochs(stage.op, stream, Function((), (rows,)), shuffler is not None, seeds)


def _is_fixed(op: tf.Operation) -> bool:
    if op.type == "Placeholder":
        return op.outputs[0].dtype != tf.resource
    changing = ops.PYTHON | {"MatchingFiles", "ReadFile"}
    return op.type == "Assert" or not (_tensorflow.is_stateful(op) or ops.kind(op) in changing)


def first_value(names: plan.Plan) -> bytes | None:
    """One of the strings that a producer lists, if the graph holds them as a constant."""
    while isinstance(names, plan.Unbatch | plan.Shared):
        names = names.input
    if not isinstance(names, plan.Epochs):
        return None
    values = tf.get_static_value(names.rows.outputs[0])
    for tensor in map(names.origin.graph.get_tensor_by_name, names.rows.captures):
        if values is None and tensor.dtype == tf.string:
            values = tf.get_static_value(tensor)
    is_list = values is not None and values.ndim == 1 and values.dtype == object
    return values[0] if is_list and len(values) else None
