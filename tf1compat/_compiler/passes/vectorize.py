"""Batches first, then runs preprocessing once per chunk instead of once per row.

Where only the end of a function has vector forms, the start stays a map over rows.
"""

from __future__ import annotations

import dataclasses

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler import ops, plan, shapes
from tf1compat._compiler.function import MOST_OPS, Function
from tf1compat._compiler.passes.chunk_tracer import ChunkTracer
from tf1compat._compiler.passes.raw_lengths import with_raw_lengths
from tf1compat._compiler.passes.splitting import Splitter
from tf1compat._compiler.plan import Plan

# Work on larger rows outweighs the cost of starting an op, and chunks of them spill the cache.
_LARGEST_ROW_BYTES = 2**16
# Many kernels stop at five axes, and a chunk adds one.
_MOST_AXES = 4
_CHUNK_BYTES = 2**21
_CHUNK_ROWS = range(4, 1025)
# A second map pays only if it takes over this many ops.
_FEWEST_OPS_AFTER_A_SPLIT = 3


def vectorize(pipeline: Plan) -> Plan:
    """See the module's docstring."""
    if isinstance(pipeline, plan.Batch) and isinstance(pipeline.input, plan.Map):
        if pipeline.size > 1:
            return _vectorize(pipeline.input, pipeline) or _upstream(pipeline, depth=2)
    elif isinstance(pipeline, plan.Map):
        return _vectorize(pipeline, None) or _upstream(pipeline)
    return _upstream(pipeline)


def _upstream(stage: Plan, depth: int = 1) -> Plan:
    return plan.map_children(stage, vectorize if depth == 1 else _upstream)


def _vectorize(stage: plan.Map, batch: plan.Batch | None) -> Plan | None:
    """A faster plan for the stage, or for `batch` of the stage; None if there is none."""
    if len(stage.function.ops) > MOST_OPS:
        return None
    try:
        function = with_raw_lengths(stage.function, _fixed_record_bytes(stage.input))
    except ValueError:
        return None  # With the lengths known, shape inference found the script's own mistake.
    row_bytes = max(map(_bytes, _small_tensors(function)), default=1)
    aligned = batch is not None and batch.size * row_bytes <= _CHUNK_BYTES
    if batch and aligned:
        size = batch.size
    else:
        # TF1 had read `capacity` rows ahead, so a bad row takes no more with it than it did there.
        size = min(stage.capacity, _CHUNK_BYTES // row_bytes, _CHUNK_ROWS[-1])
        if size not in _CHUNK_ROWS or plan.shows_read_ahead(stage):
            return None
    parts = _split(function, aligned, pads=bool(batch and aligned and batch.pad))
    if parts is None:
        return None
    head, tail = parts
    rows = vectorize(stage.input)
    if not head.is_identity:
        rows = dataclasses.replace(stage, input=rows, function=head)
    chunks: Plan = plan.Batch(stage.origin, rows, size, True, not shapes.are_static(head.specs))
    chunks = dataclasses.replace(stage, input=chunks, function=tail, vectorized=True)
    if batch is None:
        return plan.Unbatch(stage.origin, chunks)
    if aligned and batch.partial:
        return chunks
    return plan.Rebatch(batch.origin, chunks, batch.size, batch.partial, aligned)


def _split(function: Function, aligned: bool, pads: bool) -> tuple[Function, Function] | None:
    """The part that stays per row, and the rest as a function of chunks."""
    splitter = Splitter(function)
    stuck = {op for op in splitter.later_ops(set()) if _is_too_large(op)}
    while True:
        part = splitter.first_part(stuck)
        later = splitter.later_ops(part)
        work = [op for op in later if op.type not in ("Identity", "Shape", "EnsureShape")]
        if len(work) < (_FEWEST_OPS_AFTER_A_SPLIT if part - splitter.fixed else 1):
            return None
        head, tail = splitter.cut(part)
        tracer = ChunkTracer(tail, splitter, aligned, pads)
        chunked = tracer.trace()
        if chunked:
            return head, chunked
        if tracer.stuck <= part:
            return None
        stuck |= tracer.stuck


def _bytes(tensor: tf.Tensor) -> int:
    return shapes.guess_bytes((tf.TensorSpec(tensor.shape, tensor.dtype.base_dtype),))


def _small_tensors(function: Function) -> list[tf.Tensor]:
    computed = [t for op in Splitter(function).later_ops(set()) for t in op.outputs]
    static = [t for t in (*function.inputs, *computed) if t.shape.is_fully_defined()]
    return [tensor for tensor in static if _bytes(tensor) <= _LARGEST_ROW_BYTES]


def _is_too_large(op: tf.Operation) -> bool:
    tensors = [*op.outputs, *(t for t in op.inputs if ops.kind(t.op) != "Placeholder")]
    if ops.kind(op) in ("Gather", "ResourceGather"):
        tensors = op.outputs
    static = [tensor for tensor in tensors if tensor.shape.is_fully_defined()]
    return any(_bytes(t) > _LARGEST_ROW_BYTES or t.shape.rank > _MOST_AXES for t in static)


def _fixed_record_bytes(rows: Plan) -> int | None:
    """The length of the last component of every row, if that is a fixed-length record."""
    while isinstance(rows, plan.Shuffle | plan.Unbatch | plan.Shared):
        rows = rows.input
    if isinstance(rows, plan.Read) and isinstance(rows.reader, data.FixedLengthRecordReader):
        return rows.reader.record_bytes
    return None
