"""The small maps that end a Session's dataset at an error or a stop, and that size its chunks.

An iterator carries on after an error, where a queue runner ended. So each stage that may fail gets
a guard, which lets the error through and then ends the stage.

All of them end a dataset by the OutOfRangeError of a counting op, in a map that runs inline.
`take_while` would hand each element to another thread.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.backends.chunking import Dataset, Guard
from tf1compat._compiler.shapes import CHUNK_BYTES
from tf1compat._tf.datasets import map_dataset
from tf1compat.data._producers import FOREVER

_MOST_ELEMENTS = 2**48


@dataclasses.dataclass(frozen=True)
class Variable:
    """A variable that datasets change. It is in no collection, and no script can see it.

    Attributes:
        value: Reads it from outside the datasets.
        add: Adds the placeholder `amount` to it from outside, if it is a counter.
    """

    handle: tf.Tensor
    value: tf.Tensor
    amount: tf.Tensor
    add: tf.Operation | None

    def read(self) -> tf.Tensor:
        """Builds an op that reads it."""
        return tf.raw_ops.ReadVariableOp(resource=self.handle, dtype=self.value.dtype)

    def assign(self, value: Any) -> tf.Operation:
        """Builds an op that sets the counter."""
        return tf.raw_ops.AssignVariableOp(resource=self.handle, value=_as_int64(value))

    def assign_add(self, amount: Any) -> tf.Operation:
        """Builds an op that adds to the counter."""
        return tf.raw_ops.AssignAddVariableOp(resource=self.handle, value=_as_int64(amount))

    def count_up_to(self, limit: int) -> tf.Tensor:
        """Builds an op that gives the count and adds one, or ends its dataset at the limit."""
        return tf.raw_ops.ResourceCountUpTo(resource=self.handle, limit=limit, T=tf.int64)


class Variables:
    """Makes the variables of one program.

    Attributes:
        initializers: Give all of them their first values.
        restart: Reset those that belong to one run of an iterator.
    """

    def __init__(self) -> None:
        self.initializers: list[tf.Operation] = []
        self.restart: list[tf.Operation] = []

    def new(self, first: Any = 0, restarts: bool = False) -> Variable:
        """A variable with this first value. A Python integer makes it a counter."""
        first = _as_int64(first) if isinstance(first, int) else first
        name = first.graph.unique_name("tf1compat_variable")
        handle = tf.raw_ops.VarHandleOp(dtype=first.dtype, shape=first.shape, shared_name=name)
        self.initializers.append(tf.raw_ops.AssignVariableOp(resource=handle, value=first))
        self.restart += self.initializers[-1:] * restarts
        amount, add = tf.compat.v1.placeholder(tf.int64, []), None
        if first.dtype == tf.int64:
            add = tf.raw_ops.AssignAddVariableOp(resource=handle, value=amount)
        value = tf.raw_ops.ReadVariableOp(resource=handle, dtype=first.dtype)
        return Variable(handle, value, amount, add)


class Switch:
    """Ends datasets from outside, once its op `set` has run."""

    def __init__(self, variables: Variables) -> None:
        self.variable = variables.new()
        self.set = self.variable.assign(FOREVER)

    def check(self) -> tf.Tensor:
        """Builds the op that ends its dataset if the switch is set."""
        return self.variable.count_up_to(FOREVER)

    def after(self, elements: Dataset, *others: Switch) -> Dataset:
        """The elements, until this switch or one of the others is set."""
        return _tapped(elements, lambda *_: [s.check() for s in (self, *others)]).take(FOREVER)

    def before(self, elements: Dataset) -> Dataset:
        """Like `after`, but it asks for no further element once the switch is set."""
        return _asking_first(elements, self.after)


class SessionGuard(Guard):
    """Ends a map at the stop, and right after the first error beyond the `spare` it survives.

    An element that fails stays counted as being in progress, so a map with one thread runs out of
    room. A parallel map has begun later elements by then; their numbers show the gap.

    Attributes:
        in_progress: How many elements have been begun and not finished, if the map may fail.
    """

    def __init__(
        self, variables: Variables, stop: Switch, may_fail: bool, threads: int, spare: int
    ) -> None:
        self._stop, self._may_fail, self._spare = stop, may_fail, spare
        self._most_in_progress = spare + (1 if threads == 1 else 2 * threads + 2)
        if may_fail:
            counters = (variables.new(restarts=True) for _ in range(3))
            self.in_progress, self._begun, self._finished = counters

    def map(
        self, elements: Dataset, function: Callable[..., Any], threads: int, inline: bool
    ) -> Dataset:
        if not self._may_fail:
            return super().map(self._stop.after(elements), function, threads, inline)
        if threads == 1:
            results = super().map(_tapped(elements, self._begin), function, 1, inline)
            return _tapped(results, self._finish).take(FOREVER)

        def number(*element: tf.Tensor) -> tuple[tf.Tensor, ...]:
            self._begin()
            return self._begun.count_up_to(_MOST_ELEMENTS), *element

        def check(position: tf.Tensor, *result: tf.Tensor) -> tuple[tf.Tensor, ...]:
            failures = position - self._finished.read()
            too_many = tf.maximum(failures - self._spare, 0) if self._spare else failures
            self._finished.assign_add(too_many * _MOST_ELEMENTS)
            self._finished.count_up_to(_MOST_ELEMENTS)
            self._finish()
            return result

        numbered = map_dataset(elements, number)
        results = super().map(numbered, lambda n, *e: (n, *function(*e)), threads, inline)
        return map_dataset(results, check).take(FOREVER)

    def until_failure(self, elements: Dataset) -> Dataset:
        def pass_unless_failed(*_: tf.Tensor) -> None:
            self._begin()
            self._finish()

        return _tapped(elements, pass_unless_failed).take(FOREVER)

    def _begin(self, *_: tf.Tensor) -> None:
        self._stop.check()
        self.in_progress.count_up_to(self._most_in_progress)

    def _finish(self, *_: tf.Tensor) -> None:
        self.in_progress.assign_add(-1)


class CompetingGuard(SessionGuard):
    """For a map with one thread and a shared input. Once ended, it takes no further row."""

    def map(
        self, elements: Dataset, function: Callable[..., Any], threads: int, inline: bool
    ) -> Dataset:
        return super().map(_asking_first(elements, self.until_failure), function, threads, inline)


class AdaptiveChunkSize:
    """Sizes each chunk by the bytes of earlier ones, for rows whose size only the data tells."""

    def __init__(self, variables: Variables, least: int, most: int, has_results: bool) -> None:
        self._least, self._most = least, most
        self._by_chunks = variables.new(least)
        self._by_results = variables.new(least if has_results else most)

    def rows(self) -> tf.Tensor:
        """Builds the op that gives the number of rows for the next chunk."""
        return tf.minimum(self._by_chunks.read(), self._by_results.read())

    def measured(self, chunks: Dataset) -> Dataset:
        """The same chunks, each of which sets a limit."""
        return self._setting(self._by_chunks, chunks)

    def results_measured(self, results: Dataset) -> Dataset:
        """The same results, each of which sets a second limit."""
        return self._setting(self._by_results, results)

    def _setting(self, limit: Variable, chunks: Dataset) -> Dataset:
        def resize(*chunk: tf.Tensor) -> None:
            rows = tf.shape(chunk[0], tf.int64)[0]
            fitting = CHUNK_BYTES * rows // tf.maximum(tf.add_n(list(map(_bytes, chunk))), 1)
            fitting = tf.clip_by_value(fitting, self._least, self._most)
            limit.assign(tf.where(rows > 0, fitting, limit.read()))

        return _tapped(chunks, resize)


def watch_for_errors(elements: Dataset, variables: Variables) -> tuple[Dataset, tf.Tensor]:
    """The elements, and a tensor that tells whether they have ended after an error."""
    unanswered = variables.new(restarts=True)
    requests = _tapped(Dataset.range(FOREVER), lambda _: unanswered.assign_add(1))
    answers = _tapped(elements, lambda *_: unanswered.assign_add(-1))
    # The request that meets the end has no answer either.
    return map_dataset(Dataset.zip((requests, answers)), lambda _, e: e), unanswered.value > 1


def _asking_first(elements: Dataset, limit: Callable[[Dataset], Dataset]) -> Dataset:
    """The elements until `limit` would end them, which is found out before each is taken."""
    turns = limit(Dataset.from_tensors(tf.constant(0, tf.int64)).repeat())
    return Dataset.choose_from_datasets([elements], turns)


def _tapped(elements: Dataset, effect: Callable[..., object]) -> Dataset:
    """The same elements, with the ops that `effect` builds run for each."""

    def tap(*element: tf.Tensor) -> Any:
        effect(*element)
        return element if isinstance(elements.element_spec, tuple) else element[0]

    return map_dataset(elements, tap)


def _bytes(tensor: tf.Tensor) -> tf.Tensor:
    if tensor.dtype == tf.string:
        return tf.reduce_sum(tf.cast(tf.strings.length(tensor), tf.int64))
    return tf.size(tensor, tf.int64) * tensor.dtype.size


def _as_int64(value: Any) -> tf.Tensor:
    return tf.convert_to_tensor(value, tf.int64)
