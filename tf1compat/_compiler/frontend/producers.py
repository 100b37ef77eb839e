"""Recognises input producers: a fixed list, perhaps shuffled, enqueued once per epoch."""

from __future__ import annotations

import glob

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._graph import ops
from tf1compat._graph.function import Function, is_pure


def as_producer(enqueue: Enqueue, stream: plan.Plan, function: Function) -> plan.Epochs | None:
    """The enqueue as `Epochs`, or None if its list may differ from one epoch to the next."""
    if not (enqueue.many and isinstance(stream, plan.Count) and len(function.outputs) == 1):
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
    return plan.Epochs(enqueue.op, stream, Function((), (rows,)), shuffler is not None, seeds)


def _is_fixed(op: tf.Operation) -> bool:
    if op.type == "Placeholder":
        return op.outputs[0].dtype != tf.resource
    return op.type == "Assert" or is_pure(op)


def listed_names(names: plan.Plan) -> list[bytes]:
    """The strings that a producer is expected to give, where the graph tells. Only a hint."""
    while isinstance(names, plan.Unbatch | plan.Shared):
        names = names.input
    if isinstance(names, plan.Map) and isinstance(names.input, plan.Count):
        return _matched_once(names.origin)
    if not isinstance(names, plan.Epochs):
        return []
    values = tf.get_static_value(names.rows.outputs[0])
    for tensor in map(names.origin.graph.get_tensor_by_name, names.rows.captures):
        if values is None and tensor.dtype == tf.string:
            values = tf.get_static_value(tensor)
    is_list = values is not None and values.ndim == 1 and values.dtype == object
    return list(values) if is_list else []


def names_in_graph(queue: tf.Operation) -> list[bytes]:
    """The same hint for a queue that has no plan: the list of strings that its rows come from."""
    enqueues = ops.users(queue, ops.ENQUEUES)
    constants = [op.outputs[0] for op in ops.ancestors(enqueues) if op.type == "Const"]
    lists = [tf.get_static_value(t) for t in constants if (t.dtype, t.shape.rank) == (tf.string, 1)]
    matches = [name for enqueue in enqueues for name in _matched_once(enqueue)]
    return matches or [name for names in lists for name in names]


def _matched_once(enqueue: tf.Operation) -> list[bytes]:
    """The local files that a `match_filenames_once` before the op would find now."""
    variables = [op for op in ops.ancestors([enqueue]) if ops.kind(op) in ops.VARIABLES]
    assigns = [op for v in variables for op in ops.users(v) if op.type.startswith("Assign")]
    globs = [op for op in ops.ancestors(assigns) if op.type == "MatchingFiles"]
    patterns = tf.get_static_value(globs[0].inputs[0]) if len(globs) == 1 else None
    if patterns is None:
        return []
    return sorted(name for p in np.ravel(np.asarray(patterns, object)) for name in glob.glob(p))
