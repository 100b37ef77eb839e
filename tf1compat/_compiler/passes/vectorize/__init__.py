"""Batches first, then runs preprocessing once per chunk instead of once per row.

Start with `vectorize` here, which chooses the size of the chunks. `cutting` decides which ops stay
in a map over rows, and which get a loop inside the chunk (`schedule`, `loops`). `tracer` rebuilds
the others one by one, by the table in `rules`, which draws on `images` and `sequences`. `values`
has what the rules work on, `exactness` guards them, and `lookups` restores shapes that they need.
"""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan, shapes
from tf1compat._compiler.passes.vectorize import cutting
from tf1compat._compiler.passes.vectorize.lookups import with_lookup_shapes
from tf1compat._compiler.plan import Plan
from tf1compat._graph import failures, ops
from tf1compat._graph.function import MOST_OPS, Function
from tf1compat._graph.splitting import Splitter
from tf1compat.data._positions import is_format1

_FEWEST_ROWS, _MOST_ROWS, _MOST_ROWS_IN_FORMAT1 = 4, 4096, 1024
# In a smaller chunk, a loop over the rows takes longer to start than it saves.
_FEWEST_ROWS_FOR_A_LOOP = 16


def vectorize(pipeline: Plan) -> Plan:
    """Replaces each map that has a vector form by one over chunks of rows."""
    return _visit(pipeline, in_order=False)


def _visit(stage: Plan, in_order: bool) -> Plan:
    """Vectorises a stream. With `in_order`, no error may overtake the rows before it.

    A zip, a join or a second consumer cannot wait for such rows after the error.
    """
    if isinstance(stage, plan.Batch) and isinstance(stage.input, plan.Map) and stage.size > 1:
        if stage.least is None and stage.input.spare_threads and stage.input.function.may_fail:
            # The script's batch is filled up after a bad row, so it cannot serve as the chunk.
            return _visit_inputs(stage, in_order)
        faster = _vectorize(stage.input, stage, in_order)
        return faster or plan.map_children(stage, lambda rows: _visit_inputs(rows, in_order))
    if isinstance(stage, plan.Map) and (faster := _vectorize(stage, None, in_order)):
        return faster
    return _visit_inputs(stage, in_order)


def _visit_inputs(stage: Plan, in_order: bool) -> Plan:
    in_order |= isinstance(stage, plan.Nary | plan.Shared) and not is_format1()
    return plan.map_children(stage, lambda child: _visit(child, in_order))


def _vectorize(stage: plan.Map, batch: plan.Batch | None, in_order: bool) -> Plan | None:
    """A faster plan for the stage, or for `batch` of the stage; None if there is none."""
    if len(stage.function.ops) > MOST_OPS or not (function := shapes.with_raw_lengths(stage)):
        return None
    if not is_format1():
        function = with_lookup_shapes(function, stage.origin.graph)
    row_bytes = _largest_small_tensor(function)
    chunking = _choose_chunking(stage, function, batch, row_bytes)
    if (
        chunking
        and not is_format1()
        and any(spec.dtype == tf.string for spec in chunking.head.specs)
    ):
        record_bytes = shapes.known_bytes(stage.input) or 0
        if record_bytes > row_bytes:
            chunking = _choose_chunking(stage, function, batch, record_bytes)
    if chunking is None:
        return None
    size, aligned, head, tail = chunking
    rows = _visit(stage.input, in_order)
    if not head.is_identity:
        rows = dataclasses.replace(stage, input=rows, function=head)
    is_own_batch = aligned and batch is not None and batch.least is None
    if in_order and not is_own_batch and analysis.may_fail(rows):
        return None
    # A stored SparseTensor takes the width of its chunk, which therefore has to be the batch.
    stores_sparse = bool(tail.kinds & ops.SPARSE_MAPS)
    if stores_sparse and stage.spare_threads and tail.may_fail:
        return None  # After a lost row, chunks and batches would no longer line up.
    is_fixed = stores_sparse or (
        shapes.static_bytes(rows) and all(spec.dtype != tf.string for spec in tail.specs)
    )
    least = None if is_own_batch else size if is_fixed else 1
    pad = not shapes.are_static(head.specs)
    chunks: Plan = plan.Batch(stage.origin, rows, size, True, pad, least)
    # If no row can be to blame for an error, a failed chunk has no good rows to save.
    is_by_value = failures.may_fail_by_value(function.ops, function.inputs)
    has_bad_rows = is_by_value or not shapes.static_bytes(stage.input)
    retries = tail.may_fail and has_bad_rows and not (is_own_batch or is_format1())
    chunks = dataclasses.replace(
        stage, input=chunks, function=tail, vectorized=True, retries_rows=retries
    )
    if batch is None:
        return plan.Unbatch(stage.origin, chunks)
    if aligned and batch.partial:
        return chunks
    return plan.Rebatch(batch.origin, chunks, batch.size, batch.partial, aligned, batch.least)


class _Chunking(NamedTuple):
    """The size of a stage's chunks, whether they are its batches, and its two parts."""

    size: int
    aligned: bool
    head: Function
    tail: Function


def _choose_chunking(
    stage: plan.Map, function: Function, batch: plan.Batch | None, row_bytes: int
) -> _Chunking | None:
    aligned = batch is not None and batch.size * row_bytes <= shapes.CHUNK_BYTES
    if batch and aligned:
        size = batch.size
    else:
        most = _MOST_ROWS_IN_FORMAT1 if is_format1() else _MOST_ROWS
        size = min(stage.capacity, shapes.CHUNK_BYTES // row_bytes, most)
        if size < stage.capacity and not is_format1():
            size = 2 ** size.bit_length() // 2  # Most batches then lie within one chunk.
        if size < _FEWEST_ROWS or analysis.is_read_ahead_visible(stage):
            return None
    pads = bool(batch and aligned and batch.pad)
    may_loop = size >= _FEWEST_ROWS_FOR_A_LOOP and not is_format1()
    parts = cutting.split(function, aligned, pads, may_loop)
    return parts and _Chunking(size, aligned, *parts)


def _largest_small_tensor(function: Function) -> int:
    """The bytes, for one row, of the largest tensor that a chunk could hold."""
    computed = [t for op in Splitter(function).later_ops(set()) for t in op.outputs]
    sizes = [
        cutting.row_bytes(t) for t in (*function.inputs, *computed) if t.shape.is_fully_defined()
    ]
    return max((size for size in sizes if size <= cutting.LARGEST_ROW_BYTES), default=1)
