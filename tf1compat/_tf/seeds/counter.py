"""Keeps, for each graph, the number of ops that TF 1.15 would have built so far."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf


@dataclasses.dataclass(frozen=True)
class Built:
    """All that TF 1.15 built for one call. The ops that today's function builds do not count.

    Attributes:
        total: The number of ops.
        before_random: How many of them came before the random op, if there was one.
        gradients: Gives the ops that `tf.gradients` built for one of the call's results, by its
            index. Needed where the results are computed by other ops today.
    """

    total: int
    before_random: int | None = None
    gradients: Callable[[int], int] | None = None


@dataclasses.dataclass(frozen=True)
class Extra:
    """How many more ops TF 1.15 built for one call. Those of today's function count as well."""

    count: int


class Counter:
    """The count of one graph.

    Attributes:
        is_gated: Whether the running `tf.gradients` has `gate_gradients` set.
        is_op_replaced: Whether the op that it is working on is in `replaced`.
        replaced: For the ops of a call with `Built.gradients`, by id: the count of the gradient if
            the op gives a result, and None otherwise.
        owed: Ops to add if `tf.gradients` reaches the op with this id.
    """

    def __init__(self, graph: tf.Graph) -> None:
        self._graph = graph
        self._offset = 0
        self._is_in_call = False
        self._random_at: int | None = None
        self._cached: set[Hashable] = set()
        self.is_gated = False
        self.is_op_replaced = False
        self.replaced: dict[int, Callable[[], int] | None] = {}
        self.owed: dict[int, int] = {}

    @property
    def count(self) -> int:
        """The number of ops so far. A graph's version is that of its own, without hidden ones."""
        return self._graph.version + self._offset

    @property
    def op_seed(self) -> int:
        """The seed of a random op that is built now."""
        return self.count if self._random_at is None else self._random_at

    @property
    def is_paused(self) -> bool:
        """Whether ops built now are already accounted for, or are the layer's own."""
        hidden = getattr(self._graph, "_tf1compat_hidden", None)
        return self._is_in_call or bool(hidden and hidden.is_building)

    def is_first(self, key: Hashable) -> bool:
        """Whether `key` is new. TF 1.15 built some ops once in a graph, and cached their value."""
        is_new = key not in self._cached
        self._cached.add(key)
        return is_new

    def add(self, count: int) -> None:
        """Counts ops that are not built today."""
        self._offset += count

    def call(self, old: Built | Extra | None, function: Callable[[], Any]) -> Any:
        """Calls today's function, and counts what TF 1.15 built in its place."""
        if not isinstance(old, Built):
            result = function()
            self.add(old.count if old else 0)
            return result
        start, first_id = self.count, _last_id(self._graph) + 1
        self._is_in_call = True
        self._random_at = None if old.before_random is None else start + old.before_random
        try:
            result = function()
        finally:
            self._is_in_call, self._random_at = False, None
        self.add(start + old.total - self.count)
        if old.gradients:
            self._replace_gradients(first_id, tf.nest.flatten(result), old.gradients)
        return result

    def _replace_gradients(
        self, first_id: int, results: Sequence[tf.Tensor], gradients: Callable[[int], int]
    ) -> None:
        self.replaced.update(dict.fromkeys(range(first_id, _last_id(self._graph) + 1)))
        for index, result in enumerate(results):
            if result.op._id >= first_id:
                self.replaced[result.op._id] = functools.partial(gradients, index)


def counter_of(graph: tf.Graph) -> Counter:
    """The graph's one `Counter`."""
    if not hasattr(graph, "_tf1compat_counter"):
        graph._tf1compat_counter = Counter(graph)
    return graph._tf1compat_counter


def current() -> Counter:
    """The default graph's counter."""
    return counter_of(tf.compat.v1.get_default_graph())


def _last_id(graph: tf.Graph) -> int:
    """The id of the newest op, hidden or not. The first op has the id 2."""
    return tf.Graph.version.__get__(graph) + 1
