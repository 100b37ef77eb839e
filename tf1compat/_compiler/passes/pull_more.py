"""Hands several batches to the Session at a time, since each transfer costs as much as a step."""

from __future__ import annotations

import dataclasses

from tf1compat._compiler import analysis, plan, shapes
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops

_CHUNK_BYTES = 2**20
_CHUNK_ROWS = 1024


def pull_more(pipeline: Plan) -> Plan:
    """Enlarges the chunks that a Session pulls, within the capacity of its queue."""
    if not (isinstance(pipeline, plan.Batch) and ops.kind(pipeline.origin) in ops.QUEUES):
        return pipeline
    rows = pipeline.input
    # A py_func may block, and a batch that is ready must not wait for the next. SparseTensors
    # vectorise only batch by batch.
    if analysis.is_read_ahead_visible(rows) or analysis.stores_sparse(rows):
        return pipeline
    if not (pipeline.pad or shapes.are_static(rows.specs)):
        return pipeline
    most = min(
        ops.capacity_of(pipeline.origin),
        _CHUNK_BYTES // shapes.guess_bytes(rows.specs),
        _CHUNK_ROWS,
    )
    batches = most // pipeline.size
    if batches < 2:
        return pipeline
    size = batches * pipeline.size
    least = size if shapes.static_bytes(rows) else pipeline.size
    return dataclasses.replace(pipeline, size=size, least=least)
