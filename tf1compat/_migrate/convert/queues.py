"""Translates the queues that the user makes, fills and reads, and the prefetchers."""

from __future__ import annotations

import libcst as cst

from tf1compat._migrate.convert import syntax
from tf1compat._migrate.convert.calls import Arguments, format_arguments, without
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.sites import Site
from tf1compat._migrate.convert.syntax import Statement, code
from tf1compat._migrate.convert.writer import Queue, Writer


def prefetcher(writer: Writer, site: Site) -> None:
    """slim's `prefetch_queue`, and object_detection's `prefetch` and `BatchQueue`."""
    parameter = "tensors" if "tensors" in site.arguments else "tensor_dict"
    tensors, data = site.common(parameter), writer.source.data
    rows = writer.close(site, writer.forms.as_row(tensors), [parameter])
    form, name = writer.forms.of(tensors), code(site.target)
    capacity = format_arguments({k: v for k, v in site.arguments.items() if k == "capacity"})
    if site.name == "BatchQueue":
        arguments = [rows, code(site.common("batch_size"))]
        node = syntax.assign_call(writer.dataset, f"{data}.batch_unpadded", arguments)
        writer.stages.add_outside(site.statement.with_node(node))
        rows, form = writer.dataset, Form.SEVERAL
        capacity = [code(site.common("prefetch_queue_capacity"))]
    writer.rewrite(site, name, lambda *_: (f"{data}.prefetch_queue", [rows, *capacity]))
    writer.queues[name] = Queue(form, pads=True)


def queue(writer: Writer, site: Site) -> None:
    """A queue is written where it is filled, so its arguments must mean the same there."""
    flow, enqueue = site.statement.flow, f"{code(site.target)}.enqueue"
    filled = next((i for i, s in enumerate(writer.todo) if enqueue in code(s.node)), 0)
    for statement in writer.todo[:filled]:
        if names := (statement.flow.binds & flow.reads) | (statement.flow.reads & flow.binds):
            writer.refuse(
                statement.line, f"'{min(names)}' is in use between a queue and its enqueue"
            )
    writer.queues[code(site.target)] = Queue(unfilled=site)


def enqueue(writer: Writer, site: Site) -> None:
    """Ends the stage, and makes the queue's dataset of its rows."""
    filled = writer.queues.get(site.owner)
    if filled is None or filled.unfilled is None:
        writer.refuse(site.line, f"'{site.owner}' is not a new queue with only this enqueue")
    if site.statement.flow.binds & writer.live():
        writer.refuse(site.line, "the enqueue op is used by more than its QueueRunner")
    made, values = filled.unfilled, site.common("vals")
    rows = writer.close(site, writer.forms.as_row(values), ["vals"], made.statement.flow.reads)
    rows += ".unbatch()" if site.name == "enqueue_many" else ""

    def call(name: str, arguments: Arguments) -> tuple[str, list[str]]:
        function = "shuffle_queue" if name == "RandomShuffleQueue" else "prefetch_queue"
        kept = format_arguments(without(arguments, "shapes", "names"))
        return f"{writer.source.data}.{function}", [rows, *kept]

    writer.rewrite(made, site.owner, call, syntax.comments_of(site.statement.node))
    filled.form, filled.unfilled = writer.forms.of(values), None
    filled.pads = made.name == "PaddingFIFOQueue"
    filled.shapes = made.row_shapes(is_single=filled.form is not Form.SEVERAL)


def dequeue(writer: Writer, site: Site) -> None:
    """Starts a stage on the queue's rows, or on batches of them."""
    taken = writer.consume(site.owner, site.line)
    if site.name == "dequeue":
        writer.open(site.owner, site.target, taken.form, site.line)
        if taken.shapes:
            writer.todo.insert(0, _setting_shapes(writer, site, taken.shapes))
        return writer.skip(site.statement)
    options = [f"shapes={taken.shapes}"] * bool(taken.shapes)
    options += ["dynamic_pad=True"] * taken.pads
    options += ["allow_smaller_final_batch=True"] * (site.name == "dequeue_up_to")
    arguments = [site.owner, code(site.arguments["n"].value), *options]
    dataset = writer.dataset_name()
    writer.rewrite(site, dataset, lambda *_: (f"{writer.source.data}.batch", arguments))
    writer.open(dataset, site.target, taken.form, site.line)


def _setting_shapes(writer: Writer, site: Site, shapes: str) -> Statement:
    tensor, shape = writer.source.fresh_name("tensor"), writer.source.fresh_name("shape")
    pairs = f"zip({writer.source.tf}.nest.flatten([{code(site.target)}]), {shapes})"
    loop = f"for {tensor}, {shape} in {pairs}:\n    {tensor}.set_shape({shape})\n"
    return Statement(cst.parse_statement(loop), site.line)
