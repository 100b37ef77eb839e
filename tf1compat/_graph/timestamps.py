"""Makes a function tell how long each of its ops takes."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import MOST_OPS, Function, specs_of

_FREE = {
    "Const",
    "EnsureShape",
    "ExpandDims",
    "Identity",
    "NoOp",
    "Placeholder",
    "Shape",
    "Squeeze",
}
_MOST_TRIVIAL_VALUES = 8


def with_durations(function: Function) -> tuple[Function, list[tf.Operation]] | None:
    """The function with one more output, a vector of seconds, and the op behind each of those.

    The ops run one after the other, with a look at the clock between them. A cond counts as one op.

    Returns:
        None if its ops cannot be put in a line, because it has a loop or too many of them.
    """
    if len(function.ops) > MOST_OPS or function.kinds & ops.ENTERS:
        return None
    depths = ops.nesting(function.ops)
    timed = [op for op in function.ops if not depths[op] and not _is_trivial(op)]
    if not timed:
        return None
    with timed[0].graph.as_default():
        with tf.control_dependencies(list(map(tf.identity, function.inputs))):
            stamps = [tf.timestamp("tf1compat_clock")]
        for op in timed:
            with tf.control_dependencies([op, stamps[-1]]):
                stamps.append(tf.timestamp("tf1compat_clock"))
        durations = tf.subtract(stamps[1:], stamps[:-1])
    starts = {op: stamp.op for op, stamp in zip(timed, stamps, strict=False)}
    # A Merge runs as soon as one input is there, so the ops that enter its cond wait in its place.
    start = stamps[-1].op
    for op in reversed(function.ops):
        start = starts.get(op, start)
        if op.type in ops.MERGES:
            starts.pop(op, None)
        elif op.type in ops.SWITCHES and depths[op] == 1:
            starts[op] = start

    def wait_for_start(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
        if op in starts:
            node.input.append("^" + starts[op].name)

    wider = Function(
        function.inputs, (*function.outputs, durations), function.effects, function.done
    )
    return Function.trace(
        lambda *row: wider.copy(row, wait_for_start), specs_of(function.inputs)
    ), timed


def _is_trivial(op: tf.Operation) -> bool:
    """Whether the op takes no longer than a look at the clock."""
    if op.type in ops.OPAQUE | ops.MERGES or op.type.endswith(("Call", "If", "While", "Case")):
        return False
    return op.type in _FREE or _are_tiny([*op.inputs, *op.outputs])


def _are_tiny(tensors: Sequence[tf.Tensor]) -> bool:
    sizes = [None if t.dtype == tf.string else t.shape.num_elements() for t in tensors]
    return all(size is not None and size <= _MOST_TRIVIAL_VALUES for size in sizes)
