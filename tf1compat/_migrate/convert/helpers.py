"""Translates a call of the user's own function, method or class that is converted where it is."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import reading, syntax
from tf1compat._migrate.convert.calls import Calls, Role, bind, own_parameters
from tf1compat._migrate.convert.flow import is_attribute
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.syntax import Statement, code
from tf1compat._migrate.convert.writer import Instance, Result, Writer

_GROUPING = {Role.BATCHER, Role.BUCKETER, Role.QUEUE, Role.PREFETCHER, Role.PRODUCER}


def helper(writer: Writer, statement: Statement) -> None:
    """The call stays, and what it gave as tensors now comes from the dataset that it returns."""
    call, target = statement.value, statement.target
    result, queues = take_arguments(writer, statement)
    if result.instance is not None:
        writer.stages.add_outside(statement)
        is_made = target is not None and code(call.func) in writer.source.classes
        owner = code(target) if is_made else receiver(writer.source, call)
        if owner == "self":
            writer.own_instance = result.instance
        return adopt(writer, owner, result.instance, statement.line)
    if target is None:
        writer.refuse(statement.line, f"the result of {code(call.func)} is not assigned")
    if result.queue is not None:
        writer.queues[code(target)] = dataclasses.replace(result.queue)
        return writer.stages.add_outside(statement)

    dataset = targets = writer.dataset_name()
    if any(result.plain):
        parts = syntax.items(target) or []
        if len(parts) != len(result.plain) or result.form is Form.UNKNOWN:
            reason = f"{code(call.func)} returns plain values too, and they are not unpacked here"
            writer.refuse(statement.line, reason)
        rows = [part for part, is_plain in zip(parts, result.plain, strict=True) if not is_plain]
        targets = ", ".join([dataset, *(code(part) for part in parts if part not in rows)])
        target = rows[0] if len(rows) == 1 else syntax.as_tuple(rows, is_bare=True)
    if statement.copies and (len(queues) != 1 or any(result.plain) or _groups(writer, call)):
        reason = f"copies of {code(call.func)} share a queue, and do more than read files from it"
        writer.refuse(statement.line, reason)
    arguments = list(map(syntax.argument_code, call.args))
    reading.read_files(writer, statement, targets, code(call.func), arguments, "".join(queues))
    writer.open(dataset, target, result.form, statement.line)


def take_arguments(writer: Writer, statement: Statement) -> tuple[Result, list[str]]:
    """Converts each function that the call may run. Returns their result and the queues given."""
    call, line = statement.value, statement.line
    callees = [f for f in writer.calls.callees(call) if f in writer.calls.helpers]
    first, *others = map(writer.converter.convert, callees)
    if any(other.result.plain != first.result.plain for other in others):
        writer.refuse(line, f"the methods named {writer.calls.name(call)} return different things")
    given = queue_arguments(call, callees[0], first.queue_parameters)
    for argument in call.args:
        if argument.value in given:
            writer.consume(code(argument.value), line)
        else:
            writer.check_tensors(argument.value, line)
    if first.takes_own_rows:
        writer.take_from(receiver(writer.source, call), line)
    is_agreed = all(other.result.form is first.result.form for other in others)
    result = first.result if is_agreed else dataclasses.replace(first.result, form=Form.UNKNOWN)
    return result, list(map(code, given))


def receiver(source: Source, call: cst.Call) -> str:
    """The object whose method is called, which is "self" for a base class's. "" for a function."""
    owner = code(call.func).rpartition(".")[0]
    return "self" if owner in source.classes or owner.startswith("super(") else owner


def adopt(writer: Writer, owner: str, instance: Instance, line: int) -> None:
    """Lets the remaining statements use the queues and the tensors in an object's attributes."""
    for name, queue in instance.queues.items():
        writer.queues[f"{owner}.{name}"] = dataclasses.replace(queue)
    names = [f"{owner}.{name}" for name in instance.rows]
    used = {code(node) for s in writer.todo for node in syntax.attributes_in(s.node)}
    if not used.intersection(names):
        return
    writer.take_from(owner, line)
    if owner != "self":
        local = {old: writer.source.fresh_name(old.rpartition(".")[2]) for old in names}
        writer.substitute(syntax.renaming(local))
        names = list(local.values())
    form = Form.SEVERAL if len(names) > 1 else Form.UNKNOWN
    writer.open(f"{owner}.{instance.dataset}", cst.parse_expression(", ".join(names)), form, line)


def queue_parameters(calls: Calls, function: cst.FunctionDef, seen: Sequence[Any] = ()) -> set[str]:
    """The parameters that a function reads files from, itself or through another."""
    given = [call.args[0].value for call in calls.among(function, Role.READ)]
    for call in calls.among(function, Role.HELPER):
        for callee in set(calls.callees(call)) - {function, *seen}:
            names = queue_parameters(calls, callee, [function, *seen])
            given += queue_arguments(call, callee, names)
    return syntax.parameters(function) & set(map(code, given))


def row_methods(calls: Calls, method: cst.FunctionDef) -> set[cst.FunctionDef]:
    """The methods of its own object with which a method shares tensors through attributes."""
    rows: set[str] = set()
    found = set()
    for node in syntax.body_of(method):
        flow = syntax.flow_of(node)
        if flow.reads & rows or set(map(calls.role, calls.among(node))) - {Role.READER}:
            rows |= flow.binds
        for call in syntax.calls_in(node):
            for callee in calls.callees(call) if code(call.func).startswith("self.") else ():
                inner = [syntax.flow_of(statement) for statement in syntax.body_of(callee)]
                sets = {name for flow in inner for name in flow.binds if is_attribute(name)}
                uses = {name for flow in inner for name in flow.reads if is_attribute(name)}
                if uses & rows or (sets and syntax.flow_of(call).reads & rows):
                    found.add(callee)
                    rows |= sets | flow.binds
    return found


def queue_arguments(call: cst.Call, callee: cst.FunctionDef, names: Any) -> list[Any]:
    """What a call passes for the named parameters."""
    arguments = bind(call, [parameter.name.value for parameter in own_parameters(callee)]) or {}
    return [argument.value for name, argument in arguments.items() if name in names]


def _groups(writer: Writer, call: cst.Call) -> bool:
    """Whether the callee's rows depend on more than the one file that they come from."""
    nodes = writer.source.reachable(call)
    return any(
        writer.calls.role(c) in _GROUPING for node in nodes for c in writer.calls.among(node)
    )
