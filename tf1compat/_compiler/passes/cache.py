"""Marks the work that the cache may keep the results of. It runs after the other passes.

It adds no stage and changes no stage's elements, so a saved input position fits a dataset with
the cache or without it.
"""

from __future__ import annotations

import dataclasses

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph import fronts, ops


def cache(pipeline: Plan, is_reread: bool) -> Plan:
    """Splits the costly fronts off each map whose rows come again.

    Args:
        pipeline: A plan that the other passes are done with.
        is_reread: Whether its consumer may start it again at its end.
    """
    return _visit(pipeline, is_reread, is_exposed=True)


def _visit(stage: Plan, is_reread: bool, is_exposed: bool) -> Plan:
    """With `is_exposed`, a py_func may get the very memory of the stage's elements."""
    if isinstance(stage, plan.Remote):
        return stage
    runs_python = isinstance(stage, plan.Map) and bool(stage.function.kinds & ops.PYTHON)
    copies = isinstance(stage, plan.Batch) and stage.size > 1
    exposes = runs_python or isinstance(stage, plan.Shared) or (is_exposed and not copies)
    stage = plan.map_children(stage, lambda child: _visit(child, is_reread, exposes))
    if not isinstance(stage, plan.Map) or not (parts := cacheable_parts(stage, is_reread)):
        return stage
    # A py_func may edit its argument in place, which must not edit the cache.
    if runs_python:
        parts = parts.copying(parts.rest.inputs[len(stage.function.inputs) :])
    elif is_exposed:
        parts = parts.copying(parts.rest.outputs)
    return dataclasses.replace(stage, cached=parts)


def cacheable_parts(stage: plan.Map, is_reread: bool) -> fronts.Split | None:
    """The stage's function in parts, if a cache of its fronts would be safe and get used."""
    # A py_func may write each row to the same file, and pass that file's name on.
    if stage.vectorized or analysis.has_opaque_ops(stage.input):
        return None
    counts = [count for count in plan.walk(stage) if isinstance(count, plan.Count)]
    if not is_reread and all(c.counter and c.counter.get_attr("limit") <= 1 for c in counts):
        return None
    return fronts.split(stage.function, not isinstance(stage.input, plan.Count))
