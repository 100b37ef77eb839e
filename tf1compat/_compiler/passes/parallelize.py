"""Spreads preprocessing over all cores. The order of the rows is kept.

Ops whose order can be observed keep the threads that the script gave them: py_funcs, prints, reads
of variables, and seeded random ops on one thread. Costly work around them is split off.
"""

from __future__ import annotations

import dataclasses

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan, records, shapes
from tf1compat._compiler.plan import Plan
from tf1compat._config import cores
from tf1compat._graph import ops
from tf1compat._graph.function import MOST_OPS, Function
from tf1compat._graph.splitting import Splitter
from tf1compat.data._files import BLOCK_BYTES

# Below this, handing a row to another thread costs more than the row.
_FEWEST_OPS = 12
# Costly rows are worked on this far ahead, so that the cores stay busy while a batch is copied.
_WINDOW_PER_CORE, _WINDOW_BYTES = 8, 2**22
# On few cores, that many rows are done long before a batch has reached the Session.
_SMALLEST_WINDOW = 64
# Each chunk in progress takes a few MiB, and this many are faster than any consumer. With
# fewer than the fewest, the cores wait whenever the consumer does.
_FEWEST_CHUNKS, _MOST_CHUNKS = 4, 8


def parallelize(pipeline: Plan) -> Plan:
    """Gives each map as many threads as it can use."""
    return plan.bottom_up(pipeline, _parallelize_map)


def _parallelize_map(stage: Plan) -> Plan:
    if isinstance(stage, plan.Read) and _has_large_files(stage):
        return dataclasses.replace(stage, reads_ahead=True)
    if not isinstance(stage, plan.Map):
        return stage
    function = stage.function
    if not stage.shows_order:
        return _on_all_cores(stage)
    if len(function.ops) > MOST_OPS or not _is_costly(function):
        return stage
    ordered = [op for op in function.ops if _is_ordered_op(op, stage.threads)]
    splitter = Splitter(function)
    middle, last = splitter.cut(splitter.first_part(ordered))
    tail = [last] if _is_costly(last) else []
    middle = middle if tail else function
    splitter = Splitter(middle)
    first, rest = splitter.cut(splitter.first_part(_costly_ops_before(middle, ordered)))
    head = [first] if _is_costly(first) else []
    middle = rest if head else middle
    split_off = [dataclasses.replace(stage, function=part) for part in head + tail]
    if not split_off or any(part.shows_order for part in split_off):
        return stage
    result = stage.input
    for part in (*head, middle, *tail):
        result = dataclasses.replace(stage, input=result, function=part)
        result = result if part is middle else _on_all_cores(result)
    return result


def _has_large_files(stage: plan.Read) -> bool:
    """Whether reading ahead pays. The first file stands for the others."""
    return any(not records.is_small(name, BLOCK_BYTES) for name in stage.expected_files[:1])


def _on_all_cores(stage: plan.Map) -> plan.Map:
    function = stage.function
    if not (stage.vectorized or _is_costly(function) or len(function.ops) >= _FEWEST_OPS):
        threads = 1
    elif stage.vectorized:
        # Never one thread, so that a checkpoint can move to any machine.
        threads = min(max(cores(), _FEWEST_CHUNKS), _MOST_CHUNKS)
    else:
        # Rows leave in order, so some slack keeps the cores busy behind a slow one.
        threads = max(2 * cores(), stage.threads if "ReadFile" in function.kinds else 1)
        # Each thread holds a row, and TF1 held no more than these.
        held = stage.capacity + stage.threads
        threads = min(threads, held)
        window = min(_window(stage), held) if _is_costly(function) else 1
        stage = dataclasses.replace(stage, window=window) if window > threads else stage
    return stage if threads == stage.threads else dataclasses.replace(stage, threads=threads)


def _window(stage: plan.Map) -> int:
    """How many rows to work on ahead. Each holds its input or its result."""
    size = max(shapes.guess_bytes(stage.specs), shapes.known_bytes(stage.input) or 0)
    # The rows of a function with control flow take turns, so they all hold what is in between.
    smallest = _SMALLEST_WINDOW if stage.function.is_flat else 1
    return min(_WINDOW_BYTES // size, max(_WINDOW_PER_CORE * cores(), smallest))


def _is_ordered_op(op: tf.Operation, threads: int) -> bool:
    return ops.kind(op) in ops.OBSERVABLE or (threads == 1 and ops.is_seeded(op))


def _is_costly(function: Function) -> bool:
    return any(map(ops.is_costly, function.kinds))


def _costly_ops_before(function: Function, ordered: list[tf.Operation]) -> list[tf.Operation]:
    """The costly ops that no ordered op leads to."""
    after = set(ordered)
    for op in function.ops:
        if any(parent in after for parent in ops.predecessors(op)):
            after.add(op)
    return [op for op in function.ops if op not in after and op.type.startswith(ops.COSTLY)]
