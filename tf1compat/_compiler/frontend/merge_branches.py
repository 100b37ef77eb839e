"""Merges the branches of a join that do the same thing, as `batch_join` and slim build them.

The result is one branch with several threads or readers. It shares no iterator, so it can be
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
    enqueues: tuple[Enqueue, ...],
) -> tuple[tuple[Enqueue, ...], dict[tf.Operation, int]]:
    """The enqueues that remain, and for a read op that stands for several, how many readers."""
    if len(enqueues) == 1 or any(len(enqueue.sources) != 1 for enqueue in enqueues):
        return enqueues, {}
    first = _fingerprint(enqueues[0])
    if first is None or any(_fingerprint(enqueue) != first for enqueue in enqueues[1:]):
        return enqueues, {}
    sources = [enqueue.sources[0] for enqueue in enqueues]
    resources = {source.inputs[0].op for source in sources}
    if len(resources) > 1 and any(len(ops.users(reader)) > 1 for reader in resources):
        return enqueues, {}
    merged = dataclasses.replace(enqueues[0], threads=sum(enqueue.threads for enqueue in enqueues))
    return (merged,), {sources[0]: len(resources)}


def _fingerprint(enqueue: Enqueue) -> list[Any] | None:
    """What the enqueue computes, apart from names; None if two copies of it would still differ."""
    source = enqueue.sources[0]
    if ops.kind(source) in ops.COUNTERS:
        return None
    function = Function(tuple(source.outputs), enqueue.results, enqueue.effects)
    if function.is_seeded or function.is_opaque or function.kinds & ops.SPARSE_MAPS:
        return None
    numbers = {op: number for number, op in enumerate([source, *function.ops])}
    size = ops.size_of(source)
    description: list[Any] = [
        source.type,
        ops.queue_of(source),
        _attributes(source.inputs[0].op),
        None if size is None else (tf.get_static_value(size) or size.name),
        enqueue.many,
        [wanted for _, wanted in enqueue.conditions],
        [(numbers[tensor.op], tensor.value_index) for tensor in enqueue.results],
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
