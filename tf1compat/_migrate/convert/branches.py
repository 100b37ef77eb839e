"""Takes apart an `if` that holds both what runs for each row and what runs only once."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Role
from tf1compat._migrate.convert.flow import is_attribute
from tf1compat._migrate.convert.syntax import BLANK, Statement, code
from tf1compat._migrate.convert.writer import Writer


def around_batchers(writer: Writer, statement: Statement) -> list[Statement]:
    """An `if` with batchers as three: what comes before them, the batchers, and what follows.

    A batcher keeps the structure of a row. So where the branches batch different tensors, or some
    do not batch, the first `if` assigns the rows to the batch's variables, and the second batches
    those. The list is empty if there is nothing to take apart.
    """
    calls, bodies = writer.calls, syntax.branch_bodies(statement.node)
    found = [[n for n in body if calls.among(n)] for body in bodies]
    batchers = [statement.with_node(node) for nodes in found for node in nodes]
    if (
        any(len(nodes) > 1 for nodes in found)
        or any(calls.role(batcher.value) is not Role.BATCHER for batcher in batchers)
        or len({batcher.target and syntax.outline(batcher.target) for batcher in batchers}) > 1
        or batchers[0].target is None
    ):
        return []
    tensors = [_tensors(writer, batcher) for batcher in batchers]
    is_everywhere = all(nodes or syntax.raises(b) for nodes, b in zip(found, bodies, strict=True))
    is_everywhere &= isinstance(syntax.branches(statement.node)[-1], cst.Else)
    is_uniform = is_everywhere and len(set(map(syntax.outline, tensors))) == 1
    if not is_uniform and any(calls.name(b.value).endswith("join") for b in batchers):
        return []

    parts = []
    for body, nodes in zip(bodies, found, strict=True):
        if nodes:
            parts.append(_around(writer, statement, body, nodes[0], is_uniform))
        else:
            parts.append(([], body, []) if syntax.raises(body) else (body, [], []))
    early, middle, late = zip(*parts, strict=True)
    return _as_statements(statement, [early, middle, late]) if any(early + late) else []


def without_settings(writer: Writer, statement: Statement) -> list[Statement]:
    """A per-row `if` as two, if it also sets variables that are needed outside the map function."""
    rows = writer.stages.rows
    bodies = [list(map(statement.with_node, b)) for b in syntax.branch_bodies(statement.node)]
    inner = [s for body in bodies for s in body]
    changing = set(rows)
    while more := {
        name
        for s in inner
        if s.target is None or s.flow.reads & changing or writer.calls.is_random(s.node)
        for name in s.flow.binds | s.flow.mutates
    }.difference(changing):
        changing |= more
    needed = {name for s in writer.todo if writer.calls.among(s.node) for name in s.flow.reads}
    needed |= {name for s in writer.todo[-1:] for name in s.flow.reads}
    settings = [s for s in inner if s.target and not s.flow.binds & changing]
    if not any(is_attribute(name) or name in needed for s in settings for name in s.flow.binds):
        return []
    once = [[s.node for s in body if s in settings] for body in bodies]
    each = [[s.node for s in body if s not in settings] for body in bodies]
    pairs = (pair for body in bodies for pair in itertools.combinations(body, 2))
    if any(late in settings and early.flow.reads & late.flow.binds for early, late in pairs):
        return []
    return _as_statements(statement, [once, each])


def _around(
    writer: Writer, whole: Statement, body: Sequence[Any], node: Any, is_uniform: bool
) -> tuple[list[Any], list[Any], list[Any]]:
    """One branch's statements before, at and after its batcher."""
    batcher, place = whole.with_node(node), body.index(node)
    tensors = _tensors(writer, batcher)
    before, after = list(map(whole.with_node, body[:place])), list(body[place + 1 :])
    early: list[Any] = []
    middle = [node]
    if not is_uniform and syntax.outline(batcher.target) != syntax.outline(tensors):
        is_one = len(syntax.items(tensors) or ()) == 1
        row = cst.parse_expression(f"[{code(batcher.target)}]") if is_one else batcher.target
        middle = [node.deep_replace(tensors, syntax.in_brackets(row))]
        if syntax.outline(batcher.target) != syntax.outline(writer.forms.as_row(tensors)):
            early.append(syntax.assign(batcher.target, writer.forms.as_row(tensors)))

    rows, per_row = set(writer.stages.rows), []
    for statement in before:
        if statement.flow.reads & rows or writer.calls.is_random(statement.node):
            rows |= statement.flow.binds | statement.flow.mutates
            per_row.append(statement)
    in_rows = set(syntax.flow_of(tensors).reads)
    others = (argument.value for argument in batcher.value.args if argument.value is not tensors)
    in_batcher = {name for value in others for name in syntax.flow_of(value).reads}
    for statement in reversed(before):
        writes = statement.flow.binds | statement.flow.mutates
        if is_early := statement in per_row or bool(writes & in_rows):
            early.insert(0, statement.node)
            in_rows |= statement.flow.reads
        if statement not in per_row and (writes & in_batcher or not is_early):
            middle.insert(0, statement.node)
            in_batcher |= statement.flow.reads
    if all(isinstance(syntax.simple(node), cst.Pass) for node in after):
        return early, middle + after, []
    return early, middle, after


def _tensors(writer: Writer, batcher: Statement) -> cst.BaseExpression:
    arguments = writer.calls.arguments(batcher.value, batcher.line)
    return (arguments.get("tensors") or arguments["tensors_list"]).value


def _as_statements(whole: Statement, parts: Sequence[Sequence[Sequence[Any]]]) -> list[Statement]:
    """An `if` for each part that has statements. None if one would change the others' tests."""
    first, *rest = (syntax.with_branches(whole.node, bodies) for bodies in parts if any(bodies))
    nodes = [first, *(node.with_changes(leading_lines=[BLANK]) for node in rest)]
    tests = (branch.test for branch in syntax.branches(whole.node) if isinstance(branch, cst.If))
    changed = {name for node in nodes[:-1] for name in syntax.flow_of(node).binds}
    if not rest or any(syntax.flow_of(test).reads & changed for test in tests):
        return []
    return list(map(whole.with_node, nodes))
