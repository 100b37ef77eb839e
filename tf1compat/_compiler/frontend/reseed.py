"""Keeps the copies of one seeded op from repeating each other's values.

In TF1 all the threads and runners that used an op drew from one sequence. Here each has a copy
of the op, so all but the first get another seed.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._compiler.frontend.network import RunnerInfo
from tf1compat._graph import ops
from tf1compat._graph.function import Function, specs_of


class Reseeder:
    """Numbers the copies of each op, by the order in which the script built its runners."""

    def __init__(self, runners: Sequence[RunnerInfo]) -> None:
        self._runners = runners
        self._copies: collections.Counter[tuple[str, int]] = collections.Counter()

    def copy_for(self, enqueue: Enqueue, function: Function) -> Function:
        """The function of one more thread of the enqueue, with seeds that no other copy has."""
        queues = set(enqueue.queues)
        earlier = list(itertools.takewhile(lambda r: queues.isdisjoint(r.fills), self._runners))
        salts = {}
        for op in filter(ops.is_seeded, function.ops):
            users = sum(op.name in runner.seeded for runner in earlier)
            salts[op] = users << 48 | self._copies[op.name, users] << 32
            self._copies[op.name, users] += 1
        if not any(salts.values()):
            return function

        def reseed(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
            if op in salts:
                node.attr["seed2"].i ^= salts[op]

        return Function.trace(lambda *args: function.copy(args, reseed), specs_of(function.inputs))
