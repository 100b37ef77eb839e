"""Decides where each op of a function runs: in a map over rows, on the chunk, or in a loop in it.

An op without a vector form gets a loop, which takes only the values that it needs row by row. If
it cannot have one, or that would not pay, it goes to the map, with everything that leads to it.
"""

from __future__ import annotations

from collections.abc import Iterable

import tensorflow.compat.v2 as tf

from tf1compat._compiler import shapes
from tf1compat._compiler.passes.vectorize.schedule import Loop, can_be_stacked, schedule
from tf1compat._compiler.passes.vectorize.tracer import ChunkTracer
from tf1compat._graph import ops
from tf1compat._graph.function import Function, called_functions, is_pure
from tf1compat._graph.splitting import Splitter

# Work on larger rows outweighs the cost of starting an op, and chunks of them spill the cache.
LARGEST_ROW_BYTES = 2**16
# Many kernels stop at five axes, and a chunk adds one.
_MOST_AXES = 4
# A second map pays only if it takes over this many ops.
_FEWEST_OPS_AFTER_A_SPLIT = 3
# Costs for one row, where a small op costs 1: of a map, of a tensor that enters or leaves a loop,
# and of each byte of that tensor.
_MAP_COST, _CROSSING_COST, _BYTE_COST = 12, 0.75, 1 / 4096
# Their results may be of any size, and a map spreads such rows over the cores more evenly.
_CODECS = ("Bmp", "Compressed", "Gif", "Image", "Jpeg", "Png", "Wav", "WebP")
_STATEFUL_IN_A_LOOP = ops.TABLE_READS | {"Assert", "CheckNumerics"}


def split(
    function: Function, aligned: bool, pads: bool, may_loop: bool
) -> tuple[Function, Function] | None:
    """The part that stays per row, and the rest as a function of chunks.

    Args:
        function: The function of one row.
        aligned: Whether each chunk is exactly one of the script's batches.
        pads: Whether that batch pads its rows.
        may_loop: Whether the second part may have loops over its rows.

    Returns:
        None if too little can be vectorised.
    """
    splitter = Splitter(function)
    in_map = {op for op in splitter.later_ops(set()) if _is_too_large(op)}
    per_row: set[tf.Operation] = set()
    ragged: set[str] = set()
    while True:
        part = splitter.first_part(in_map)
        if _work(splitter.later_ops(part)) < _least_work(splitter, part):
            return None
        head, tail = splitter.cut(part)
        steps = schedule(tail, splitter, per_row - part, ragged)
        loops = [step for step in steps if isinstance(step, Loop)]
        if loops and (moved := _unfit(loops, tail) or _not_worth(loops, splitter, part)):
            in_map |= moved
            continue
        tracer = ChunkTracer(tail, splitter, aligned, pads)
        if chunked := tracer.trace(steps):
            return head, chunked
        failed, ragged = tracer.per_row_ops - part, tracer.ragged
        if not failed:
            return None
        untried = set(filter(_may_repeat, failed - per_row)) if may_loop else set()
        in_map |= failed - untried - per_row if untried else failed
        per_row |= untried


def _work(operations: Iterable[tf.Operation]) -> int:
    return sum(op.type not in ("Identity", "Shape", "EnsureShape") for op in operations)


def _least_work(splitter: Splitter, part: set[tf.Operation]) -> int:
    return _FEWEST_OPS_AFTER_A_SPLIT if part - splitter.fixed else 1


def _unfit(loops: list[Loop], tail: Function) -> set[tf.Operation]:
    """The ops that cannot run in their loops."""
    padded = {tensor.name for tensor in tail.inputs if not can_be_stacked(tensor)}
    unfit = {tensor.op for tensor in tail.outputs if not can_be_stacked(tensor)}
    return {
        op
        for loop in loops
        for op in loop.members
        if op in unfit or not _may_repeat(op) or any(t.name in padded for t in op.inputs)
    }


def _may_repeat(op: tf.Operation) -> bool:
    """Whether the op is quick, and the script cannot tell when or how often it runs for a row."""
    is_codec = op.type.startswith(("Decode", "Encode")) and any(c in op.type for c in _CODECS)
    if is_codec or op.type in ops.ENTERS or called_functions([op]):
        return False
    if ops.kind(op) in ops.RANDOM:
        return not ops.is_seeded(op)
    return is_pure(op) or ops.kind(op) in _STATEFUL_IN_A_LOOP


def _not_worth(loops: list[Loop], splitter: Splitter, part: set[tf.Operation]) -> set[tf.Operation]:
    """The ops of the first loops, as many of them as would be quicker in the map."""
    for count in range(len(loops), 0, -1):
        members = {op for loop in loops[:count] for op in loop.members}
        larger = splitter.first_part(part | members)
        if _work(splitter.later_ops(larger)) < _FEWEST_OPS_AFTER_A_SPLIT:
            larger = set(splitter.function.ops)
        gained = larger - part - splitter.fixed - {op for loop in loops for op in loop.members}
        saving = sum(max(len(op.outputs), 1) for op in gained)
        saving += 0 if part - splitter.fixed else _MAP_COST
        tensors = [t for loop in loops[:count] for t in (*loop.body.inputs, *loop.body.outputs)]
        crossing = [tensor for tensor in tensors if tensor.op not in splitter.fixed]
        if sum(_CROSSING_COST + _BYTE_COST * row_bytes(t) for t in crossing) > saving:
            return members
    return set()


def row_bytes(tensor: tf.Tensor) -> int:
    """Roughly the size of a tensor of one row."""
    return shapes.guess_bytes((tf.TensorSpec(tensor.shape, tensor.dtype.base_dtype),))


def _is_too_large(op: tf.Operation) -> bool:
    tensors = [*op.outputs, *(t for t in op.inputs if ops.kind(t.op) != "Placeholder")]
    if ops.kind(op) in ("Gather", "ResourceGather"):
        tensors = op.outputs
    static = [t for t in tensors if t.shape.rank and t.shape.is_fully_defined()]
    return any(row_bytes(t) > LARGEST_ROW_BYTES or t.shape.rank > _MOST_AXES for t in static)
