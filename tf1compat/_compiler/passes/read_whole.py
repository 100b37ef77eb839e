"""Lets a reader in a Session read several small files whole in one step.

A step costs several times as much as reading a small file. The reader takes more names at once
only while its files turn out to be small.
"""

from __future__ import annotations

import dataclasses

from tf1compat._compiler import analysis, plan, records
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops

_MOST_NAMES = 32


def read_whole(pipeline: Plan) -> Plan:
    """Marks the readers that may have small files, and may take their names early."""
    return _visit(pipeline, in_order=False)


def _visit(stage: Plan, in_order: bool) -> Plan:
    """With `in_order`, an error among the names must not overtake the names before it."""
    if isinstance(stage, plan.Remote):
        return stage
    in_order |= isinstance(stage, plan.Nary | plan.Shared)
    stage = plan.map_children(stage, lambda child: _visit(child, in_order))
    if not isinstance(stage, plan.Read):
        return stage
    names, files = stage.input, stage.expected_files
    if (
        analysis.has_shared(names)
        or analysis.may_block(names)
        or (in_order and analysis.may_fail(names))
    ):
        return stage
    if files and not any(records.is_small(name, records.FEW_BYTES) for name in files):
        return stage
    # TF1 made as many names ahead as their queue holds.
    most = min(_MOST_NAMES, ops.capacity_of(ops.queue_of(stage.origin)))
    return dataclasses.replace(stage, names_at_once=most) if most > 1 else stage
