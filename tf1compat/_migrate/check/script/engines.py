"""Watches the ops that Sessions really run.

Stock queue ops still work under the layer, so equal rows alone do not show that tf.data gave any.
"""

from __future__ import annotations

import collections
import threading
from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._tf.calls import Call
from tf1compat._tf.protocols import Session


def ops_of(call: Call) -> list[tf.Operation]:
    """All the ops that a call needs."""

    def before(op: tf.Operation) -> Iterable[tf.Operation]:
        return [t.op for t in op.inputs if t.name not in call.feeds] + op.control_inputs

    return ops.ancestors(map(call.session.graph.get_operation_by_name, call.roots), before)


class CallCounter:
    """A listener that counts each distinct call. Its lock guards the counts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: collections.Counter[Any] = collections.Counter()
        self._calls: dict[Any, Call] = {}

    def __call__(self, call: Call) -> None:
        key = call.session, call.roots, tuple(call.feeds)
        with self._lock:
            self._counts[key] += 1
            self._calls.setdefault(key, call)

    def count(self, kinds: set[str], sessions: Iterable[Session]) -> int:
        """How many calls of these Sessions have run an op of these kinds."""
        chosen = set(sessions)
        with self._lock:
            calls = [(call, self._counts[key]) for key, call in self._calls.items()]
        return sum(
            times
            for call, times in calls
            if call.session in chosen and not kinds.isdisjoint(map(ops.kind, ops_of(call)))
        )


class IteratorStarts:
    """A listener that keeps the feeds with which each Session initialises its iterators."""

    def __init__(self) -> None:
        self._initializers: dict[Any, list[tf.Operation]] = {}
        self._starts: dict[Session, dict[tf.Operation, dict[str, Any]]] = {}

    def __call__(self, call: Call) -> None:
        key = call.session.graph, call.roots, tuple(call.feeds)
        if key not in self._initializers:
            self._initializers[key] = [op for op in ops_of(call) if op.type == "MakeIterator"]
        for op in self._initializers[key]:
            starts = self._starts.setdefault(call.session, {})
            starts.pop(op, None)
            starts[op] = call.feeds

    def of(self, session: Session) -> dict[tf.Operation, dict[str, Any]]:
        """The feeds of each initialiser's latest call, in the order of those calls."""
        return dict(self._starts.get(session, {}))
