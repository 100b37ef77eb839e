"""Shuffles rows before the preprocessing that enlarges them, so that the pool is smaller.

No row may be able to make that preprocessing fail. Otherwise a bad record would end the input when
it is drawn from the pool, with good rows still inside.
"""

from __future__ import annotations

import math

from tf1compat._compiler import plan, shapes
from tf1compat._compiler.plan import Plan
from tf1compat._graph import failures
from tf1compat.data._positions import is_format1


def shuffle_first(pipeline: Plan) -> Plan:
    """Moves each shuffle up to where its rows are known to be smallest."""
    return plan.top_down(pipeline, _hoist)


def _hoist(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Shuffle):
        return stage
    match stage.input:
        case plan.Unbatch(input=plan.Map(vectorized=True, input=plan.Batch() as chunks) as mapped):
            if _can_follow(mapped) and _bytes(chunks.input) < _bytes(stage.input):
                return _chain(chunks.input, stage, chunks, mapped, stage.input)
    maps: list[plan.Map] = []
    rows, passed = stage.input, 0
    smallest = _bytes(rows)
    while isinstance(rows, plan.Map) and _can_follow(rows):
        maps.append(rows)
        rows = rows.input
        if _bytes(rows) < smallest:
            smallest, passed = _bytes(rows), len(maps)
    return _chain(maps[passed - 1].input, stage, *reversed(maps[:passed])) if passed else stage


def _chain(rows: Plan, *stages: Plan) -> Plan:
    """The stages, applied to the rows in this order."""
    for stage in stages:
        rows = stage.with_children((rows,))
    return rows


def _can_follow(stage: plan.Map) -> bool:
    """Whether the stage may run after the shuffle instead of before it."""
    if stage.shows_order:
        return False
    if is_format1() or not stage.function.may_fail:
        return True
    if stage.vectorized or not shapes.static_bytes(stage.input):
        return False
    function = shapes.with_raw_lengths(stage)
    return function is not None and not failures.may_fail_by_value(function.ops, function.inputs)


def _bytes(rows: Plan) -> float:
    """The size of a row. A shuffle never moves to rows of unknown size, or away from them."""
    if is_format1():
        return shapes.known_bytes(rows) or math.inf
    return shapes.static_bytes(rows) or math.nan
