"""Lets a reader in a Session read several small files whole in one step.

A step costs several times as much as reading a small file. With the next name at hand, the reader
ends one file and begins another in the same step. It takes more names at once only while its files
turn out to be small. Files may grow or be replaced, so one step joins them only up to the number of
records that TF1 read ahead.
"""

from __future__ import annotations

import dataclasses

from tf1compat._compiler import analysis, plan, records
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops

_MOST_NAMES = 32
# A block of this many records costs more to read than to hand over.
_MOST_RECORDS = 256


def read_whole(pipeline: Plan) -> Plan:
    """Marks the readers that may take their names early, and those that may have small files."""
    return _visit(pipeline, in_order=False, ahead=1)


def _visit(stage: Plan, in_order: bool, ahead: int) -> Plan:
    """With `in_order`, an error among the names must not overtake the names before it.

    `ahead` is how many rows TF1 held in the next queue after the stage.
    """
    if isinstance(stage, plan.Remote):
        return stage
    in_order |= isinstance(stage, plan.Nary | plan.Shared)
    held = _rows_held(stage) or ahead
    stage = plan.map_children(stage, lambda child: _visit(child, in_order, held))
    if not isinstance(stage, plan.Read):
        return stage
    names, files = stage.input, stage.expected_files
    if (
        analysis.has_shared(names)
        or analysis.may_block(names)
        or (in_order and analysis.may_fail(names))
    ):
        return stage
    stage = dataclasses.replace(stage, names_early=True, records_ahead=min(ahead, _MOST_RECORDS))
    if files and not any(records.is_small(name, records.FEW_BYTES) for name in files):
        return stage
    # TF1 made as many names ahead as their queue holds.
    most = min(_MOST_NAMES, ops.capacity_of(ops.queue_of(stage.origin)))
    return dataclasses.replace(stage, names_at_once=most)


def _rows_held(stage: Plan) -> int | None:
    """How many rows of its input the stage's queue holds, or None if it stands for no queue."""
    if isinstance(stage, plan.Map):
        return stage.capacity + stage.threads
    if ops.kind(stage.origin) in ops.QUEUES:
        return ops.capacity_of(stage.origin) + 1
    if ops.kind(stage.origin) in ops.CONSUMERS and not isinstance(stage, plan.Unbatch):
        return ops.capacity_of(ops.queue_of(stage.origin)) + 1
    return None
