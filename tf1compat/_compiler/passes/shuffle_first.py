"""Shuffles records before they are decoded, so that the pool is smaller and fills at once."""

from __future__ import annotations

import dataclasses

from tf1compat._compiler import plan, shapes
from tf1compat._compiler.plan import Plan


def shuffle_first(pipeline: Plan) -> Plan:
    """Moves each shuffle up to where its rows are known to be smallest."""
    return plan.top_down(pipeline, _hoist)


def _hoist(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Shuffle):
        return stage
    match stage.input:
        case plan.Unbatch(input=plan.Map(vectorized=True, input=plan.Batch() as chunks) as mapped):
            if not mapped.shows_order and _bytes(chunks.input) < _bytes(stage.input):
                chunks = dataclasses.replace(
                    chunks, input=dataclasses.replace(stage, input=chunks.input)
                )
                return plan.Unbatch(stage.input.origin, dataclasses.replace(mapped, input=chunks))
    maps: list[plan.Map] = []
    rows, passed = stage.input, 0
    smallest = _bytes(rows)
    while isinstance(rows, plan.Map) and not rows.shows_order:
        maps.append(rows)
        rows = rows.input
        if _bytes(rows) < smallest:
            smallest, passed = _bytes(rows), len(maps)
    if not passed:
        return stage
    result: Plan = dataclasses.replace(stage, input=maps[passed - 1].input)
    for later in reversed(maps[:passed]):
        result = dataclasses.replace(later, input=result)
    return result


def _bytes(rows: Plan) -> float:
    """Rows of unknown size are decoded images, sequences or SparseTensors: take them to be big."""
    return shapes.known_bytes(rows) or float("inf")
