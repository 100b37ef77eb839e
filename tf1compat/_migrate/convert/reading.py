"""Translates the calls that start a pipeline: producers, readers and slim's providers."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Arguments, format_arguments, without
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.sites import Site
from tf1compat._migrate.convert.syntax import BLANK, Statement, code
from tf1compat._migrate.convert.writer import Queue, Writer

# In TF1 these follow a parameter that `tf1compat.data` lacks.
_BY_KEYWORD = ("options", "encoding", "capacity", "min_after_dequeue", "seed")
_PROVIDER_OPTIONS = {"common_queue_capacity": "capacity", "common_queue_min": "min_after_dequeue"}


def producer(writer: Writer, site: Site) -> None:
    """A producer's queue becomes a dataset. `slice_input_producer` also takes a row from it."""
    if site.name != "slice_input_producer":
        writer.queues[code(site.target)] = Queue()
        return writer.rewrite(site, code(site.target), _as_written(writer))
    dataset = writer.dataset_name()
    writer.rewrite(site, dataset, _as_written(writer))
    writer.open(dataset, site.target, Form.SEVERAL, site.line)
    if len(syntax.items(site.arguments["tensor_list"].value) or ()) == 1:
        writer.forms.learn(site.target, Form.ONE, is_list_of_one=True)


def reader(writer: Writer, site: Site) -> None:
    """A reader is made as before, unless nothing uses it."""
    name = code(site.target)
    if isinstance(site.target, cst.Name) and name not in writer.live():
        return writer.skip(site.statement)
    writer.opaque.add(name)
    writer.rewrite(site, name, _as_written(writer))


def read(writer: Writer, site: Site) -> None:
    """`reader.read` gives a dataset, without the keys if nothing uses them."""
    queue = code(site.arguments["queue"].value)
    writer.consume(queue, site.line)
    target, form, options = site.target, Form.SEVERAL, []
    key, *values = syntax.items(target) or [target]
    if values and isinstance(key, cst.Name) and key.value not in writer.live():
        target, form, options = values[0], Form.ONE, ["keys=False"]
    dataset, function = writer.dataset_name(), f"{site.owner}.{site.name}"
    arguments = format_arguments(site.arguments) + options
    read_files(writer, site.statement, dataset, function, arguments, queue)
    writer.open(dataset, target, form, site.line)


def read_files(
    writer: Writer, old: Statement, target: str, function: str, arguments: list[str], queue: str
) -> None:
    """Writes a call that reads a queue of files. Copies of it that shared the queue interleave."""
    if not old.copies:
        return writer.emit(syntax.assign_call(target, function, arguments), old)
    source, tf = writer.source, writer.source.tf
    name, file, files = map(source.fresh_name, ("read_file", "filename", "one_file"))
    arguments = [
        a.removesuffix(queue) + files if a.split("=")[-1] == queue else a for a in arguments
    ]
    body = [
        syntax.assign_call(files, f"{tf}.data.Dataset.from_tensors", [file]),
        syntax.return_call(function, arguments),
    ]
    definition = syntax.with_body(cst.parse_statement(f"def {name}({file}): pass"), body)
    options = [name, f"cycle_length={old.copies}", f"num_parallel_calls={tf}.data.AUTOTUNE"]
    writer.emit(definition, old.under([BLANK]))
    writer.stages.add_outside(
        old.with_node(syntax.assign_call(target, f"{queue}.interleave", options))
    )


def provider(writer: Writer, site: Site) -> None:
    """A slim provider becomes `data.parallel_read`, and its `get` a call of the decoder."""
    dataset, function = writer.dataset_name(), f"{writer.source.data}.parallel_read"
    if site.name == "parallel_read":
        arguments = format_arguments(without(site.arguments, "dtypes"), _BY_KEYWORD)
        writer.rewrite(site, dataset, lambda *_: (function, arguments))
        return writer.open(dataset, site.target, Form.SEVERAL, site.line)

    described = code(site.arguments["dataset"].value)
    if not isinstance(site.arguments["dataset"].value, cst.Name | cst.Attribute):
        name = writer.source.fresh_name("slim_dataset")
        node = syntax.assign(cst.Name(name), site.arguments["dataset"].value)
        writer.stages.add_outside(site.statement.with_node(node))
        described = name
    options = {"num_readers": "1"} | {
        _PROVIDER_OPTIONS.get(name, name): code(argument.value)
        for name, argument in without(site.arguments, "dataset", "record_key").items()
    }
    arguments = [f"{described}.data_sources", f"{described}.reader"]
    arguments += [f"{name}={value}" for name, value in options.items()]
    writer.rewrite(site, dataset, lambda *_: (function, arguments))

    key, record = writer.source.fresh_name("key"), writer.source.fresh_name("record")
    key_item = site.common("record_key") or cst.SimpleString("'record_key'")

    def replace(node: Any) -> Any:
        method = node.func if isinstance(node, cst.Call) else None
        if not (isinstance(method, cst.Attribute) and code(method.value) == code(site.target)):
            return node
        if method.attr.value == "num_samples":
            return cst.parse_expression(f"{described}.num_samples")
        if method.attr.value == "get" and len(node.args) == 1:
            decode = (
                f"{writer.source.data}.decode_items({described}.decoder, {record}, {{}})".format
            )
            return cst.parse_expression(_items(node.args[0].value, key_item, key, decode))
        return node

    writer.substitute(replace)
    writer.opaque.add(code(site.target))
    target = cst.parse_expression(f"{key if key in writer.live() else '_'}, {record}")
    writer.open(dataset, target, Form.SEVERAL, site.line)


def _items(items: Any, key_item: Any, key: str, decode: Callable[[str], str]) -> str:
    """Code for the list that `provider.get(items)` gave. The record's key is not decoded."""

    def text(node: Any) -> str:
        return ast.unparse(ast.parse(code(node)))

    parts = syntax.items(items) or []
    place = next((i for i, part in enumerate(parts) if text(part) == text(key_item)), None)
    if place is None:
        return decode(code(items))
    before, after = (
        [f"*{decode('[' + ', '.join(map(code, side)) + ']')}"] * bool(side)
        for side in (parts[:place], parts[place + 1 :])
    )
    return f"[{', '.join([*before, key, *after])}]"


def callback(writer: Writer, statement: Statement) -> None:
    """Compiles a function that the caller passes in to build the head of the pipeline."""
    call, dataset = statement.value, writer.dataset_name()
    arguments = [code(call.func), *map(syntax.argument_code, call.args)]
    writer.emit(syntax.assign_call(dataset, "tf1compat.to_dataset", arguments), statement)
    writer.open(dataset, statement.target, Form.UNKNOWN, statement.line)


def _as_written(writer: Writer) -> Callable[[str, Arguments], tuple[str, list[str]]]:
    return lambda name, arguments: (
        f"{writer.source.data}.{name}",
        format_arguments(arguments, by_keyword=_BY_KEYWORD[:2]),
    )
