"""Merges the branches of a join that do the same thing, as `batch_join` and slim build them.

One stage with several threads or readers needs no competition between datasets, so it can be
vectorised, checkpointed and sent to other machines.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._graph import ops
from tf1compat._graph.function import Function


def merge_branches(
    stages: tuple[Enqueue, ...],
) -> tuple[tuple[Enqueue, ...], dict[tf.Operation, int]]:
    """The stages that remain, and for a read op that stands for several, how many readers."""
    if len(stages) == 1 or any(len(stage.sources) != 1 for stage in stages):
        return stages, {}
    first = _fingerprint(stages[0])
    if first is None or any(_fingerprint(stage) != first for stage in stages[1:]):
        return stages, {}
    sources = [stage.sources[0] for stage in stages]
    resources = {source.inputs[0].op for source in sources}
    if len(resources) > 1 and any(len(ops.users(reader)) > 1 for reader in resources):
        return stages, {}
    merged = dataclasses.replace(stages[0], threads=sum(stage.threads for stage in stages))
    return (merged,), {sources[0]: len(resources)}


def _fingerprint(stage: Enqueue) -> list[Any] | None:
    """What the stage computes, apart from names; None if two such stages still differ."""
    source = stage.sources[0]
    if ops.kind(source) in ops.COUNTERS:
        return None
    function = Function(tuple(source.outputs), stage.results, stage.effects)
    if function.is_seeded or function.calls_python or function.kinds & ops.SPARSE_MAPS:
        return None
    numbers = {op: number for number, op in enumerate([source, *function.ops])}
    size = ops.size_of(source)
    description: list[Any] = [
        source.type,
        ops.queue_of(source),
        _attributes(source.inputs[0].op),
        None if size is None else (tf.get_static_value(size) or size.name),
        stage.many,
        [wanted for _, wanted in stage.conditions],
        [(numbers[tensor.op], tensor.value_index) for tensor in stage.results],
    ]
    for op in function.ops:
        if ops.kind(op) in ops.VARIABLES | ops.TABLES | {"Placeholder"}:
            description.append(op)
            continue
        inputs = [(numbers[tensor.op], tensor.value_index) for tensor in op.inputs]
        description.append((_attributes(op), inputs, [numbers[c] for c in op.control_inputs]))
    return description


def _attributes(op: tf.Operation) -> tuple[str, dict[str, Any]]:
    items = op.node_def.attr.items()
    return op.type, {k: value for k, value in items if not k.startswith("_") and k != "frame_name"}
