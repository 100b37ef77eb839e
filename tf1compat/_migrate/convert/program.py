"""Converts a function, and on demand each function, method and class that it gets rows from."""

from __future__ import annotations

from typing import Any

import libcst as cst

from tf1compat._migrate.convert import feeders, helpers, layout, pipeline, results, syntax
from tf1compat._migrate.convert.calls import Calls
from tf1compat._migrate.convert.flatten import Flattener
from tf1compat._migrate.convert.forms import Form
from tf1compat._migrate.convert.prune import prune
from tf1compat._migrate.convert.source import Refusal, Source
from tf1compat._migrate.convert.syntax import code
from tf1compat._migrate.convert.writer import Converted, Instance, Queue, Writer


class Program:
    """The conversions of one bundle.

    Args:
        source: The bundle.
        entry: The call that the user named, or the function or class.
        keeps_helpers: Whether a helper that can return a dataset is converted where it is. Any
            other is copied into its caller.

    Attributes:
        converted: The new form of each function.
        feeders: What became a generator.
    """

    def __init__(self, source: Source, entry: cst.BaseExpression, keeps_helpers: bool) -> None:
        self._source, self._entry, self._keeps_helpers = source, entry, keeps_helpers
        self.calls = Calls(source)
        self.converted: dict[cst.FunctionDef, Converted] = {}
        self.feeders: list[feeders.Feeder] = []
        self._started: set[cst.FunctionDef] = set()
        for owner in source.classes.values():
            self._instance(owner)

    def convert(self, function: cst.FunctionDef) -> Converted:
        """The function with datasets for its queues and its tensors. Raises `Refusal`."""
        if function not in self.converted:
            if function in self._started:
                line = self._source.line_of(function)
                self._source.refuse(line, f"{function.name.value} calls itself")
            self._started.add(function)
            try:
                self.converted[function] = self._convert(function)
            finally:
                self._started.remove(function)
        return self.converted[function]

    def _convert(self, function: cst.FunctionDef) -> Converted:
        source, calls = self._source.within(function), self.calls
        owner, line = source.owners.get(function), source.line_of(function)
        instance = self._instance(owner) if function.name.value != "__init__" else None
        if feeder := feeders.feeder_of(source, calls):
            self.feeders.append(feeder)
        calls.add_helpers(helpers.row_methods(calls, function))
        statements = Flattener(source, calls, self._stays).flatten()
        statements = prune(source, calls, statements, is_fed=feeder is not None)

        writer = Writer(source, calls, self, statements)
        parameters = helpers.queue_parameters(calls, function)
        writer.queues = {name: Queue() for name in parameters}
        if instance:
            helpers.adopt(writer, "self", instance, line)
        if ending := pipeline.translate(writer):
            result = results.finish_return(writer, ending)
        else:
            result = results.finish_method(writer, statements[-1].line, self._wanted(function))
        node = layout.tidy_function(function, writer.stages.body, source.issued_names)
        if not (result.instance or result.queue):
            node = layout.documenting_dataset(node, any(result.plain))
        return Converted(node, result, parameters, _uses(function, instance))

    def _instance(self, owner: cst.ClassDef | None) -> Instance | None:
        """What `__init__` leaves for the other methods. Those that use it become helpers."""
        start = self._source.method(owner, "__init__")
        if start not in self.calls.helpers or start in self._started:
            return None
        assert start is not None
        instance = self.convert(start).result.instance
        self.calls.add_helpers(f for f in self._source.owners if _uses(f, instance))
        return instance

    def _wanted(self, method: cst.FunctionDef) -> set[str] | None:
        """The attribute names that other code reads. None if the object itself is the result."""
        source, callee = self._source, getattr(self._entry, "func", self._entry)
        if source.method(source.classes.get(code(callee)), "__init__") is method:
            return None
        others = [f for f in [*source.functions.values(), *source.owners] if f is not method]
        return {node.attr.value for other in others for node in syntax.attributes_in(other)}

    def _stays(self, call: Any, is_returned: bool) -> bool:
        """Whether a helper's call is kept, rather than replaced by the helper's statements."""
        function, *others = (f for f in self.calls.callees(call) if f in self.calls.helpers)
        is_own = helpers.receiver(self._source, call) in ("", "self")
        if others or code(call.func) in self._source.classes or not is_own:
            return True
        if not self._keeps_helpers:
            return False
        try:
            result = self.convert(function).result
        except Refusal:
            return False
        return (
            is_returned or result.form is not Form.UNKNOWN or bool(result.queue or result.instance)
        )


def _uses(method: cst.FunctionDef, instance: Instance | None) -> bool:
    names = {f"self.{name}" for name in [*instance.rows, *instance.queues]} if instance else set()
    return method.name.value != "__init__" and bool(syntax.flow_of(method).reads & names)
