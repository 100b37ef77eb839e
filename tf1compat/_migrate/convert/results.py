"""Ends a function: with a dataset in place of its tensors, or with one in an attribute."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections.abc import Collection, Mapping
from typing import Any

import libcst as cst
import libcst.matchers as m

from tf1compat._migrate.convert import helpers, syntax
from tf1compat._migrate.convert.calls import Role, bind
from tf1compat._migrate.convert.flow import is_attribute
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.syntax import Statement, code
from tf1compat._migrate.convert.writer import Instance, Result, Writer

_NAMEDTUPLE = m.Call(m.Name("namedtuple") | m.Attribute(attr=m.Name("namedtuple")))


def finish_return(writer: Writer, statement: Statement) -> Result:
    """Returns the dataset, followed by the parts of the old result that were plain values."""
    value, line, stages = statement.value, statement.line, writer.stages
    if writer.calls.role(value) is Role.HELPER:
        result, _ = helpers.take_arguments(writer, statement)
        stages.add_last(statement)
        return result
    if code(value) in writer.queues:
        queue = writer.queue_for_caller(code(value))
        writer.consume(code(value), line)
        stages.add_last(statement)
        return Result(queue=queue)
    writer.check_tensors(value, line)
    stages.check_reads(syntax.flow_of(value).reads, line)

    keys, parts = _parts(writer, value)
    plain = [code(p) != "None" and not stages.is_per_row(Statement(p, line)) for p in parts]
    if all(plain):
        writer.refuse(line, f"the function returns {code(value)}, which is no part of a batch")
    element, form = writer.forms.as_element(value), writer.forms.of_result(value)
    extras = [part for part, is_plain in zip(parts, plain, strict=True) if is_plain]
    if extras:
        rows = [writer.forms.as_element(p, is_whole=False) for p in parts if p not in extras]
        if keys:
            row_keys = [key for key, is_plain in zip(keys, plain, strict=True) if not is_plain]
            element, form = _dictionary(dict(zip(row_keys, rows, strict=True))), Form.UNKNOWN
        elif len(rows) == 1:
            element, form = rows[0], Form.ONE
        else:
            element = syntax.as_tuple(rows, is_bare=True)
    later = {name for part in extras for name in syntax.flow_of(part).reads}
    dataset = stages.close(element, line, later, writer.dataset)
    ending = cst.parse_statement(f"return {', '.join([dataset, *map(_one_line, extras)])}")
    stages.add_return(syntax.keep_comments(ending, statement.node))
    if extras and isinstance(value, cst.Call):
        stages.drop_if_unused(code(value.func))
    return Result(form, plain if extras else ())


def finish_method(writer: Writer, line: int, wanted: Collection[str] | None) -> Result:
    """Puts a dataset in one attribute, in place of the tensors in several.

    Its elements are tuples of the attributes that are `wanted`, or a dictionary of them all.
    """
    source, stages = writer.source, writer.stages
    queues = {_short(n): writer.queue_for_caller(n) for n in writer.queues if is_attribute(n)}
    names = in_order(filter(is_attribute, stages.rows), code(source.function))
    if not (names or queues or writer.own_instance) or bool(names) != bool(stages.feeds):
        writer.refuse(line, "the function does not end by returning its batch")
    if not names:
        stages.flush()
        return Result(
            instance=dataclasses.replace(writer.own_instance or Instance(), queues=queues)
        )

    kept = [name for name in names if _short(name) in (wanted or ())]
    if kept:
        element = writer.forms.as_element(cst.parse_expression(", ".join(kept)))
    else:
        values = {f'"{_short(name)}"': cst.parse_expression(name) for name in names}
        element = writer.forms.as_element(_dictionary(values))
    taken = {node.attr.value for node in syntax.attributes_in(source.owners[source.function])}
    attribute = "tf_dataset" if "dataset" in taken else "dataset"
    dataset = stages.close(element, line, (), writer.dataset)
    stages.assign_last(f"self.{attribute}", dataset)
    return Result(instance=Instance(attribute, list(map(_short, kept)), queues))


def in_order(names: Any, text: str) -> list[str]:
    """The variables in the order in which a text first mentions them."""

    def place(name: str) -> tuple[int, str]:
        found = re.search(rf"\b{re.escape(name)}\b", text)
        return found.start() if found else len(text), name

    return sorted(names, key=place)


def _parts(writer: Writer, value: Any) -> tuple[list[str], list[Any]]:
    """The members of a tuple, a dictionary or a namedtuple, after code for their keys if any."""
    if isinstance(value, cst.Dict) and all(isinstance(e, cst.DictElement) for e in value.elements):
        return [code(e.key) for e in value.elements], [e.value for e in value.elements]  # type: ignore[attr-defined]
    if isinstance(value, cst.Call) and (fields := _fields(writer, value)):
        arguments = bind(value, fields) or {}
        named = [field for field in fields if field in arguments]
        if named:
            return [f'"{field}"' for field in named], [arguments[field].value for field in named]
    return [], syntax.items(value) or [value]


def _fields(writer: Writer, call: cst.Call) -> list[str]:
    """The fields of the namedtuple or dictionary that a call makes. Any other call has none."""
    name = code(call.func)
    if name == "dict":
        return [argument.keyword.value for argument in call.args if argument.keyword]
    definition = m.Assign([m.AssignTarget(m.Name(name))], _NAMEDTUPLE)
    for node in syntax.find(writer.source.module, definition):
        if len(node.value.args) > 1 and not m.findall(node.value.args[1].value, m.Name()):
            fields = ast.literal_eval(f"({code(node.value.args[1].value)})")
            return fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    return []


def _dictionary(items: Mapping[str, Any]) -> cst.BaseExpression:
    entries = [f"{key}: {_one_line(value)}" for key, value in items.items()]
    return cst.parse_expression(f"{{{syntax.wrapped(entries, len('    return {}'))}}}")


def _one_line(value: Any) -> str:
    """Code that is valid outside the brackets that it stood in."""
    return f"({code(value)})" if "\n" in code(value) else code(value)


def _short(name: str) -> str:
    return name.removeprefix("self.")
