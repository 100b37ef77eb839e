"""Replaces each queue statement of a flattened function with its `tf1compat.data` form."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

import libcst as cst

from tf1compat._migrate.convert import forms, syntax
from tf1compat._migrate.convert.calls import Arguments, Calls, Role, format_arguments
from tf1compat._migrate.convert.flow import reads_before_writes
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.sites import Site, site_of, split_off
from tf1compat._migrate.convert.source import Source
from tf1compat._migrate.convert.stages import Feed, Stages
from tf1compat._migrate.convert.syntax import Statement, code


@dataclasses.dataclass
class _Queue:
    """A variable that held a queue, and now holds a dataset."""

    form: Form = Form.ONE
    unfilled: Site | None = None  # The constructor, until the enqueue tells what goes in.
    shapes: str | None = None
    pads: bool = False
    is_consumed: bool = False


class Translator:
    """Translates the statements in order. `tf` and `data` name the modules in the new code."""

    def __init__(
        self, source: Source, calls: Calls, tf: str, data: str, statements: Sequence[Statement]
    ) -> None:
        self._source, self._calls, self._tf, self._data = source, calls, tf, data
        self._todo = list(statements)
        self._stages = Stages(source, calls, tf)
        self._forms = forms.Forms(statements)
        self._queues: dict[str, _Queue] = {}
        self._readers: set[str] = set()
        self._dataset = source.fresh_name("dataset")
        roles = {calls.role(call) for s in statements for call in calls.among(s.node)}
        self._has_source = Role.PRODUCER in roles

    def translate(self) -> list[Any]:
        """The statements of the new function."""
        handlers: dict[Role, Callable[[Site], None]] = {
            Role.PRODUCER: self._producer,
            Role.READER: self._reader,
            Role.READ: self._read,
            Role.BATCHER: self._batcher,
            Role.QUEUE: self._queue,
            Role.PREFETCHER: self._prefetcher,
            Role.ENQUEUE: self._enqueue,
            Role.DEQUEUE: self._dequeue,
        }
        last_line = self._todo[-1].line
        while self._todo:
            statement = self._todo.pop(0)
            if not self._calls.among(statement.node):
                if isinstance(statement.simple, cst.Return):
                    return self._return(statement)
                self._ordinary(statement)
            elif parts := split_off(self._calls, statement, self._stages.is_per_row):
                self._todo[:0] = parts
            else:
                site = site_of(self._source, self._calls, statement)
                handlers[site.role](site)
        self._source.refuse(last_line, "the function does not end by returning its batch")

    def _ordinary(self, statement: Statement) -> None:
        target, value = statement.target, statement.value
        if syntax.returns(statement.node):
            self._source.refuse(statement.line, "the function returns early here")
        if target and isinstance(value, cst.Name) and value.value in self._queues:
            self._queues[code(target)] = self._queues[value.value]
            return self._stages.add_outside(statement)
        if target and isinstance(value, cst.Call) and self._is_callback(value):
            return self._callback(statement, target, value)
        self._check_tensors(statement.node, statement.line)
        self._forms.update(statement)
        self._stages.add(statement)

    def _is_callback(self, call: cst.Call) -> bool:
        return not self._has_source and code(call.func) in syntax.parameters(self._source.function)

    def _callback(self, statement: Statement, target: Any, call: cst.Call) -> None:
        """Compiles a function that the caller passes in to build the head of the pipeline."""
        self._has_source, dataset = True, self._dataset_name()
        arguments = [code(call.func), *map(syntax.argument_code, call.args)]
        node = syntax.assign_call(dataset, "tf1compat.to_dataset", arguments)
        self._stages.add_outside(statement.with_node(syntax.keep_comments(node, statement.node)))
        self._open(dataset, target, self._forms.of(target), statement.line)

    def _producer(self, site: Site) -> None:
        if site.name != "slice_input_producer":
            self._queues[code(site.target)] = _Queue()
            return self._rewrite(site, code(site.target), self._as_written)
        dataset = self._dataset_name()
        self._rewrite(site, dataset, self._as_written)
        self._open(dataset, site.target, Form.SEVERAL, site.line)
        if len(syntax.items(site.arguments["tensor_list"].value) or ()) == 1:
            self._forms.learn(site.target, Form.ONE, is_list_of_one=True)

    def _reader(self, site: Site) -> None:
        self._readers.add(code(site.target))
        self._rewrite(site, code(site.target), self._as_written)

    def _as_written(self, name: str, arguments: Arguments) -> tuple[str, list[str]]:
        # These two follow `name`, which is left out.
        return f"{self._data}.{name}", format_arguments(
            arguments, by_keyword=("options", "encoding")
        )

    def _read(self, site: Site) -> None:
        self._consume(code(site.arguments["queue"].value), site.line)
        target, form, options = site.target, Form.SEVERAL, []
        key, *values = syntax.items(target) or [target]
        if values and isinstance(key, cst.Name) and key.value not in self._live():
            target, form, options = values[0], Form.ONE, ["keys=False"]
        dataset = self._dataset_name()
        self._rewrite(
            site, dataset, lambda n, a: (f"{site.owner}.{n}", format_arguments(a) + options)
        )
        self._open(dataset, target, form, site.line)

    def _batcher(self, site: Site) -> None:
        rows, form = self._close(site, "tensors")
        dataset = self._dataset_name()

        def call(name: str, arguments: Arguments) -> tuple[str, list[str]]:
            others = {key: value for key, value in arguments.items() if key != "tensors"}
            return f"{self._data}.{name}", [rows, *format_arguments(others)]

        self._rewrite(site, dataset, call)
        self._open(dataset, site.target, form, site.line)

    def _prefetcher(self, site: Site) -> None:
        rows, form = self._close(site, "tensors" if "tensors" in site.arguments else "tensor_dict")
        capacity = format_arguments({k: v for k, v in site.arguments.items() if k == "capacity"})
        name = code(site.target)
        self._rewrite(site, name, lambda *_: (f"{self._data}.prefetch_queue", [rows, *capacity]))
        self._queues[name] = _Queue(form, pads=True)

    def _queue(self, site: Site) -> None:
        flow, enqueue = site.statement.flow, f"{code(site.target)}.enqueue"
        filled = next((i for i, s in enumerate(self._todo) if enqueue in code(s.node)), 0)
        for statement in self._todo[:filled]:
            if names := (statement.flow.binds & flow.reads) | (statement.flow.reads & flow.binds):
                reason = f"'{min(names)}' is in use between a queue and its enqueue"
                self._source.refuse(statement.line, reason)
        self._queues[code(site.target)] = _Queue(unfilled=site)

    def _enqueue(self, site: Site) -> None:
        queue = self._queues.get(site.owner)
        if queue is None or queue.unfilled is None:
            self._source.refuse(
                site.line, f"'{site.owner}' is not a new queue with only this enqueue"
            )
        if site.statement.flow.binds & self._live():
            self._source.refuse(site.line, "the enqueue op is used by more than its QueueRunner")
        made = queue.unfilled
        rows, queue.form = self._close(site, "vals", made.statement.flow.reads)
        rows += ".unbatch()" if site.name == "enqueue_many" else ""

        def call(name: str, arguments: Arguments) -> tuple[str, list[str]]:
            function = "shuffle_queue" if name == "RandomShuffleQueue" else "prefetch_queue"
            kept = {k: v for k, v in arguments.items() if k not in ("shapes", "names")}
            return f"{self._data}.{function}", [rows, *format_arguments(kept)]

        self._rewrite(made, site.owner, call, syntax.comments_of(site.statement.node))
        queue.unfilled, queue.pads = None, made.name == "PaddingFIFOQueue"
        queue.shapes = made.row_shapes(is_single=queue.form is not Form.SEVERAL)

    def _dequeue(self, site: Site) -> None:
        queue = self._consume(site.owner, site.line)
        if site.name == "dequeue":
            self._open(site.owner, site.target, queue.form, site.line)
            return self._after_dequeue(site, queue)
        options = [f"shapes={queue.shapes}"] * bool(queue.shapes)
        options += ["dynamic_pad=True"] * queue.pads
        options += ["allow_smaller_final_batch=True"] * (site.name == "dequeue_up_to")
        arguments = [site.owner, code(site.arguments["n"].value), *options]
        dataset = self._dataset_name()
        self._rewrite(site, dataset, lambda *_: (f"{self._data}.batch", arguments))
        self._open(dataset, site.target, queue.form, site.line)

    def _after_dequeue(self, site: Site, queue: _Queue) -> None:
        """Keeps the comments of a statement that leaves no code, and the queue's static shapes."""
        if queue.shapes:
            tensor, shape = self._source.fresh_name("tensor"), self._source.fresh_name("shape")
            pairs = f"zip({self._tf}.nest.flatten([{code(site.target)}]), {queue.shapes})"
            loop = f"for {tensor}, {shape} in {pairs}:\n    {tensor}.set_shape({shape})\n"
            self._todo.insert(0, Statement(cst.parse_statement(loop), site.line))
        if self._todo:
            self._todo[0] = self._todo[0].under(syntax.comments_of(site.statement.node))

    def _return(self, statement: Statement) -> list[Any]:
        value = statement.value or cst.Name("None")
        if code(value) in self._queues:
            self._consume(code(value), statement.line)
            return [*self._stages.body, statement.node]
        self._check_tensors(value, statement.line)
        for part in syntax.items(value) or [value]:
            if not self._stages.is_per_row(Statement(part, statement.line)):
                self._stages.check_reads(syntax.flow_of(part).reads, statement.line)
                reason = f"the function returns {code(part)}, which is no part of a batch"
                self._source.refuse(statement.line, reason)
        dataset = self._stages.close(forms.as_element(value), statement.line, (), self._dataset)
        ending = syntax.keep_comments(cst.parse_statement(f"return {dataset}"), statement.node)
        return [*self._stages.body, ending]

    def _open(self, dataset: str, target: Any, form: Form, line: int) -> None:
        form = self._forms.of(target) if form is Form.UNKNOWN and not syntax.items(target) else form
        self._stages.open(Feed(dataset, target, form, line))
        self._forms.learn(target, form)

    def _close(self, site: Site, parameter: str, needs: Collection[str] = ()) -> tuple[str, Form]:
        """Ends the stage at a call that takes tensors. Returns code for their dataset."""
        tensors = site.common(parameter)
        self._check_tensors(tensors, site.line)
        later = self._live().union(needs)
        later |= site.statement.flow.reads - syntax.flow_of(tensors).reads
        for other in site.others(parameter):
            later |= syntax.flow_of(other).reads
        rows = self._stages.close(self._forms.as_row(tensors), site.line, later, self._dataset)
        return rows, self._forms.of(tensors)

    def _check_tensors(self, node: cst.CSTNode, line: int) -> None:
        """Refuses a queue or a reader in code that is kept as it is."""
        for name in sorted(syntax.flow_of(node).reads & {*self._queues, *self._readers}):
            self._source.refuse(line, f"'{name}' is used in a way that a dataset does not allow")

    def _consume(self, name: str, line: int) -> _Queue:
        queue = self._queues.get(name)
        if queue is None or queue.unfilled:
            self._source.refuse(
                line, f"'{name}' is not a queue that this function has made and filled"
            )
        if queue.is_consumed:
            self._source.refuse(
                line, f"'{name}' has a second consumer, which takes rows from the first"
            )
        queue.is_consumed = True
        return queue

    def _dataset_name(self) -> str:
        """A variable for a dataset, which is not one that the open stage still needs."""
        is_busy = any(feed.dataset == self._dataset for feed in self._stages.feeds)
        return self._source.fresh_name(self._dataset) if is_busy else self._dataset

    def _live(self) -> set[str]:
        """The variables that the remaining statements read."""
        return reads_before_writes(statement.flow for statement in self._todo)

    def _rewrite(self, site: Site, target: str, call: Callable, above: Sequence = ()) -> None:
        comments = [line for line in above if line.comment]
        self._stages.add_outside(Statement(site.rewritten(target, call), site.line).under(comments))
