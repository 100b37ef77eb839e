"""Gathers the ops that have no vector form into loops over a chunk's rows, and orders the rest.

Only a tensor of static shape can leave a loop, and a cond cannot be cut. So ops are first tied into
*units*, each of which runs either in a loop or on the whole chunk.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Collection, Iterable

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._graph.splitting import Splitter

# Running this many ops for each row costs about as much as leaving one loop and entering another.
_MOST_OPS_BETWEEN = 6
# Each loop takes some time to compile.
_MOST_LOOPS = 4


@dataclasses.dataclass(frozen=True, eq=False)
class _Unit:
    """Ops that cannot be parted. `position` is above that of every unit in `parents`."""

    position: int
    members: list[tf.Operation]
    parents: set[_Unit]


@dataclasses.dataclass(frozen=True)
class Loop:
    """Ops that run once for each row.

    Attributes:
        members: The ops, inputs first.
        body: The same ops as a function of one row. It has its own copy of each constant.
    """

    members: list[tf.Operation]
    body: Function


def can_be_stacked(tensor: tf.Tensor) -> bool:
    """Whether the tensors of several rows fit into one."""
    is_plain = tensor.dtype not in (tf.resource, tf.variant) and not tensor.dtype.is_quantized
    return is_plain and tensor.shape.is_fully_defined()


def schedule(
    function: Function, whole: Splitter, per_row: set[tf.Operation], ragged: Collection[str]
) -> list[tf.Operation | Loop]:
    """The steps that compute a function for a chunk, each after those that it needs.

    Args:
        function: The function of one row.
        whole: The splitter that cut it from its map's function.
        per_row: The ops that have no vector form.
        ragged: The names of the variable-length vectors that a loop can take from the chunk.
    """
    if per_row.isdisjoint(function.ops):
        return list(function.ops)
    units = _units(function, whole, ragged)
    looped = {unit for unit in units if not per_row.isdisjoint(unit.members)}
    steps: list[tf.Operation | Loop] = []
    placed: set[_Unit] = set()
    current: set[_Unit] = set()
    loops = 1
    for level in _by_level(units, looped):
        needed = _leading_to(level, placed)
        between: set[_Unit] = set()
        for unit in _in_order(needed):
            if any(parent in current or parent in between for parent in unit.parents):
                between.add(unit)
        steps += _members(needed - between)
        if len(_members(between)) > _MOST_OPS_BETWEEN and loops < _MOST_LOOPS:
            steps += [_loop(function, _members(current)), *_members(between)]
            current, loops = level, loops + 1
        else:
            current |= between | level
        placed |= needed | level
    return [*steps, _loop(function, _members(current)), *_members(set(units) - placed)]


def _in_order(units: Iterable[_Unit]) -> list[_Unit]:
    return sorted(units, key=lambda unit: unit.position)


def _members(units: Iterable[_Unit]) -> list[tf.Operation]:
    return [op for unit in _in_order(units) for op in unit.members]


def _leading_to(units: set[_Unit], placed: set[_Unit]) -> set[_Unit]:
    """The other units that these need, and that are not placed yet."""
    found, newest = set(units), units
    while newest := {parent for unit in newest for parent in unit.parents} - placed - found:
        found |= newest
    return found - units


def _units(function: Function, whole: Splitter, ragged: Collection[str]) -> list[_Unit]:
    """The ops that cannot be parted, with all that lies between them. Inputs come first."""
    before: dict[tf.Operation, list[tf.Operation]] = {op: [] for op in function.ops}
    after = collections.defaultdict(list)
    for op in function.ops:
        tied = {
            tensor.op
            for tensor in op.inputs
            if not (can_be_stacked(tensor) or tensor.name in ragged or tensor.op in whole.fixed)
        }
        for parent in filter(before.__contains__, ops.predecessors(op)):
            before[op].append(parent)
            after[parent].append(op)
            if parent in tied or whole.depths[parent]:
                before[parent].append(op)
                after[op].append(parent)
    # A tie is an edge in both directions, so the units are the strongly connected components.
    position = {op: index for index, op in enumerate(function.ops)}
    units: list[_Unit] = []
    unit_of: dict[tf.Operation, _Unit] = {}
    for root in reversed(ops.ancestors(function.ops, after.__getitem__)):
        if root not in unit_of:
            found = ops.ancestors([root], lambda op: [p for p in before[op] if p not in unit_of])
            parents = {unit_of[p] for op in found for p in before[op] if p in unit_of}
            units.append(_Unit(len(units), sorted(found, key=position.__getitem__), parents))
            unit_of.update(dict.fromkeys(found, units[-1]))
    return units


def _by_level(units: list[_Unit], looped: set[_Unit]) -> list[set[_Unit]]:
    """The looped units, grouped by how often the way to them leaves a loop."""
    exits: dict[_Unit, int] = {}
    levels = collections.defaultdict(set)
    for unit in units:
        exits[unit] = max(
            (exits[p] + (p in looped and unit not in looped) for p in unit.parents), default=0
        )
        if unit in looped:
            levels[exits[unit]].add(unit)
    return [levels[number] for number in sorted(levels)]


def _loop(function: Function, members: list[tf.Operation]) -> Loop:
    inside = set(members)
    others = [op for op in function.ops if op not in inside]
    constants = {op for op in others if op.type == "Const"}
    taken = [tensor for op in members for tensor in op.inputs]
    inputs = {t.name: t for t in taken if t.op not in inside and t.op not in constants}
    wanted = [*(tensor for op in others for tensor in op.inputs), *function.outputs]
    outputs = {t.name: t for t in wanted if t.op in inside}
    awaited = [*(control for op in others for control in op.control_inputs), *function.effects]
    effects = tuple(dict.fromkeys(filter(inside.__contains__, awaited)))
    done = {*function.done, *others, *(tensor.op for tensor in function.inputs)}
    body = Function(tuple(inputs.values()), tuple(outputs.values()), effects, done)
    return Loop(members, body)
