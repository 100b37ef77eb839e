"""Translates the statements of a flattened function in order, each by the rule for its call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import (
    batching,
    branches,
    feeders,
    helpers,
    loops,
    queues,
    reading,
    results,
    sites,
    syntax,
)
from tf1compat._migrate.convert.calls import Role
from tf1compat._migrate.convert.flatten import joined_lists
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.prune import without_runners
from tf1compat._migrate.convert.syntax import Statement, code
from tf1compat._migrate.convert.writer import Writer

_RULES: dict[Role, Callable[[Writer, sites.Site], None]] = {
    Role.PRODUCER: reading.producer,
    Role.READER: reading.reader,
    Role.READ: reading.read,
    Role.PROVIDER: reading.provider,
    Role.PLACEHOLDER: feeders.placeholder,
    Role.BATCHER: batching.batcher,
    Role.BUCKETER: batching.bucketer,
    Role.QUEUE: queues.queue,
    Role.PREFETCHER: queues.prefetcher,
    Role.ENQUEUE: queues.enqueue,
    Role.DEQUEUE: queues.dequeue,
}
_SOURCES = (Role.PRODUCER, Role.PROVIDER, Role.PLACEHOLDER, Role.HELPER, Role.READ)


def translate(writer: Writer) -> Statement | None:
    """Translates the writer's statements up to a `return` with a value, which is handed back."""
    while writer.todo:
        statement = writer.todo.pop(0)
        if isinstance(statement.simple, cst.Return):
            return statement if statement.value else None
        if isinstance(statement.node, cst.For) and loops.lists_sources(writer, statement):
            _loop(writer, statement)
        elif not writer.calls.among(statement.node):
            _ordinary(writer, statement)
        elif isinstance(statement.node, cst.If):
            _branches(writer, statement)
        elif writer.calls.role(statement.value) is Role.HELPER:
            helpers.helper(writer, statement)
        else:
            _call(writer, statement)
    return None


def _call(writer: Writer, statement: Statement) -> None:
    site = sites.site_of(writer.source, writer.calls, statement)
    _RULES[site.role](writer, site)


def _ordinary(writer: Writer, statement: Statement) -> None:
    target, value = statement.target, statement.value
    if syntax.returns(statement.node):
        writer.refuse(statement.line, "the function returns early here")
    if target and value and code(value) in writer.queues:
        writer.queues[code(target)] = writer.queues[code(value)]
        return writer.stages.add_outside(statement)
    if target and _is_callback(writer, value):
        return reading.callback(writer, statement)
    writer.check_tensors(statement.node, statement.line)
    is_mixed = isinstance(statement.node, cst.If) and writer.stages.is_per_row(statement)
    if is_mixed and (parts := branches.without_settings(writer, statement)):
        writer.todo[:0] = parts
        return None
    writer.forms.update(statement)
    writer.stages.add(statement)


def _is_callback(writer: Writer, value: Any) -> bool:
    """Whether a parameter is called to get the rows, which nothing else would provide."""
    function = writer.source.function
    return (
        isinstance(value, cst.Call)
        and code(value.func) in syntax.parameters(function)
        and not writer.stages.has_started
        and not any(writer.calls.among(s.node, role) for s in writer.todo for role in _SOURCES)
        and all(queue.unfilled for queue in writer.queues.values())
    )


def _branches(writer: Writer, statement: Statement) -> None:
    if parts := branches.around_batchers(writer, statement):
        writer.todo[:0] = parts
    elif sites.is_site(writer.calls, statement):
        _call(writer, statement)
    else:
        _alternatives(writer, statement)


def _alternatives(writer: Writer, statement: Statement) -> None:
    """Translates each branch on its own. All must leave the same variables with a row in them."""
    line, live = statement.line, writer.live()
    if statement.flow.reads & writer.stages.rows or syntax.returns(statement.node):
        writer.refuse(line, "the branches of this `if` pass the same rows through different queues")
    writer.stages.prepare(statement)
    dataset, bodies, ends = writer.dataset_name(), [], []
    for body in syntax.branch_bodies(statement.node):
        inner = writer.fork(_block(writer, statement, body))
        inner.dataset = dataset
        translate(inner)
        names = results.in_order(inner.stages.rows & live, code(statement.node))
        row = cst.parse_expression(", ".join(names) or "None")
        if inner.stages.feeds:
            form = inner.forms.of(row) if len(names) == 1 else Form.SEVERAL
            inner.stages.assign_last(dataset, inner.stages.close(row, line, live, dataset))
        else:
            form = Form.UNKNOWN
            inner.stages.flush()
        bodies.append(inner.stages.body)
        ends += [] if syntax.raises(body) else [(inner, names, form)]
    _, names, form = ends[0]
    is_complete = isinstance(syntax.branches(statement.node)[-1], cst.Else)
    if any(set(other) != set(names) for _, other, _ in ends) or (names and not is_complete):
        writer.refuse(line, "the branches of this `if` do not all give the same tensors")
    node = syntax.with_branches(statement.node, bodies)
    writer.stages.add_outside(statement.with_node(node), is_translated=True)
    writer.join_queues([inner for inner, _, _ in ends])
    if names:
        is_agreed = all(other is form for _, _, other in ends)
        target = cst.parse_expression(", ".join(names))
        writer.open(dataset, target, form if is_agreed else Form.UNKNOWN, line)


def _loop(writer: Writer, statement: Statement) -> None:
    loop = loops.Loop.of(
        writer, statement, _block(writer, statement, syntax.body_of(statement.node))
    )
    joins = joined_lists(writer.calls, writer.todo)
    if loop.collection and loop.collection not in joins and _only_dequeues(writer, loop):
        reason = "this loop takes several batches in one step. Return one, and iterate for the rest"
        writer.refuse(statement.line, reason)
    if loop.reads & {*writer.stages.rows, *(n for n, q in writer.queues.items() if not q.unfilled)}:
        writer.todo[:0] = loops.merge(writer, loop)
        return writer.skip(statement.with_node(syntax.with_body(statement.node, [])))
    if not loop.collection:
        writer.refuse(statement.line, "several pipelines fill one queue in this loop")

    writer.stages.prepare(statement)
    inner = writer.fork(loop.body, syntax.flow_of(loop.item).reads)
    translate(inner)
    rows = inner.stages.close(inner.forms.as_row(loop.item), statement.line, (), inner.dataset)
    body = [*inner.stages.body, cst.parse_statement(f"{loop.collection}.append({rows})")]
    start = cst.parse_statement(f"{loop.collection} = []")
    start = syntax.under(statement.node.leading_lines, start)
    for node in start, syntax.with_body(statement.node, body).with_changes(leading_lines=[]):
        writer.stages.add_outside(statement.with_node(node), is_translated=True)
    writer.joined[loop.collection] = inner.forms.of(loop.item)
    writer.opaque.add(loop.collection)


def _only_dequeues(writer: Writer, loop: loops.Loop) -> bool:
    roles = {writer.calls.role(call) for call in writer.calls.among(loop.statement.node)}
    return roles == {Role.DEQUEUE}


def _block(writer: Writer, outer: Statement, nodes: list[Any]) -> list[Statement]:
    statements = [Statement(node, writer.source.line_of(node, outer.line)) for node in nodes]
    return without_runners(writer.calls, statements, keep=writer.live())
