"""Regroups and shuffles rows a chunk at a time, where they would be taken apart only for that."""

from __future__ import annotations

from tf1compat._compiler import plan, shapes
from tf1compat._compiler.plan import Plan

# A step of `ShuffleChunks` copies the whole pool, which pays only for small rows and large steps.
_LARGEST_ROW_BYTES = 1024
_MOST_COPIES_PER_ROW = 16
_SMALLEST_STEP = 16


def keep_chunks(pipeline: Plan) -> Plan:
    """See the module's docstring."""
    return plan.bottom_up(pipeline, _join_up)


def _join_up(stage: Plan) -> Plan:
    match stage:
        case plan.Batch(input=plan.Unbatch(input=chunks) as rows) if stage.size > 1:
            if shapes.are_static(rows.specs):
                return plan.Rebatch(stage.origin, chunks, stage.size, stage.partial)
        # A seed fixes one order, which must not depend on this pass.
        case plan.Shuffle(input=plan.Unbatch(input=chunks) as rows, seeds=None):
            step = min(stage.capacity - stage.pool, stage.pool)
            if (
                step >= max(_SMALLEST_STEP, stage.pool // _MOST_COPIES_PER_ROW)
                and shapes.are_static(rows.specs)
                and (shapes.known_bytes(rows) or float("inf")) <= _LARGEST_ROW_BYTES
                and not plan.shows_read_ahead(rows)
            ):
                steps = plan.Rebatch(stage.origin, chunks, step, partial=True)
                mixed = plan.ShuffleChunks(stage.origin, steps, stage.pool)
                return plan.Unbatch(stage.origin, mixed)
    return stage
