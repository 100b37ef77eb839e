"""Carries out one `Session.run`: supplies the outputs of its queue ops, then runs the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import ops
from tf1compat._runtime.needs import Needs, Take, find_needs
from tf1compat._runtime.session import SessionState
from tf1compat._runtime.stand_ins import StandIns
from tf1compat._runtime.waiting import Patience

Feeds = dict[Any, Any]
StockRun = Callable[[Sequence[tf.Operation], Sequence[tf.Tensor], Feeds], list[Any]]

_NO_ROWS = np.array(0, np.int32)


class Server:
    """Serves the calls of one Session."""

    def __init__(self, state: SessionState) -> None:
        self.state = state
        self._stand_ins = StandIns(state)

    def needs(self, targets: Sequence[Any], fetches: Sequence[Any], feeds: Feeds) -> Needs:
        """What a call needs, worked out once for each set of fetches and feeds."""
        key = (*map(id, fetches), None, *targets, *feeds)
        needs = self.state.notes.needs.get(key)
        if needs is None:
            needs = find_needs(fetches, targets, [ref.deref() for ref in feeds])
            self.state.notes.needs[key] = needs
        return needs

    def is_stock(self, needs: Needs) -> bool:
        """Whether the call can go straight to TensorFlow, now and from now on."""
        return needs.queues <= self.state.real

    def run(
        self,
        targets: Sequence[tf.Operation],
        fetches: Sequence[tf.Tensor],
        feeds: Feeds,
        timeout_in_ms: int,
        stock: StockRun,
    ) -> list[Any]:
        """The values of the fetches."""
        needs = self.needs(targets, fetches, feeds)
        if needs.real and not feeds:
            left = [op for op in targets if not self._stand_ins.step(op)]
            if len(left) < len(targets):
                targets, needs = left, self.needs(left, fetches, feeds)
        for variable, is_reset in needs.counters:
            for network in self.state.networks:
                network.sync_counter(variable, is_reset)
        closed = [self._stand_ins.close(op) for op in needs.closes]
        if closed and all(closed):
            return []
        answers = {op: self._stand_ins.make_real(op, queue) for op, queue in needs.real}
        supplied, silenced, patience = {}, {}, Patience(timeout_in_ms)
        for take in needs.takes:
            values = self._stand_ins.take(take, self._count(take, feeds, stock), patience)
            if values is not None:
                supplied.update({key: values[index] for index, key in take.outputs})
                targets = [op for op in targets if op is not take.op]
                if take.silence and take.size is not None:
                    silenced[take.size.ref()] = _NO_ROWS
        answers.update({op: self._stand_ins.gauge(op) for op in needs.gauges})
        supplied.update({op.outputs[0].ref(): v for op, v in answers.items() if v is not None})
        try:
            return _run_with(supplied, [*targets, *needs.anchors], fetches, feeds | silenced, stock)
        except tf.errors.OutOfRangeError as symptom:
            failures = map(self.state.failure_behind, needs.queues)
            if "is closed" in symptom.message and (cause := next(filter(None, failures), None)):
                raise cause from None
            raise

    def _count(self, take: Take, feeds: Feeds, stock: StockRun) -> int | None:
        """How many rows the op asks for in this call."""
        if take.size is None or take.count is not None or take.queue in self.state.real:
            return take.count
        given = feeds.get(take.size.ref())
        return int(stock([], [take.size], feeds)[0] if given is None else given)

    def leave_to_tensorflow(
        self, targets: Sequence[tf.Operation], fetches: Sequence[tf.Tensor], feeds: Sequence[Any]
    ) -> None:
        """Prepares for a call that cannot be served, such as a `partial_run`."""
        needs = find_needs(fetches, targets, feeds)
        takers = [*needs.closes, *(take.op for take in needs.takes)]
        for op, queue in (*needs.real, *((op, ops.queue_of(op)) for op in takers)):
            self._stand_ins.make_real(op, queue)


def _run_with(
    supplied: Feeds,
    targets: Sequence[tf.Operation],
    fetches: Sequence[tf.Tensor],
    feeds: Feeds,
    stock: StockRun,
) -> list[Any]:
    """Runs what is left of a call, with the supplied values in place of their ops."""
    if not supplied:
        return stock(targets, fetches, feeds) if fetches or targets else []
    keys = [tensor.ref() for tensor in fetches]
    others = [tensor for tensor, key in zip(fetches, keys, strict=True) if key not in supplied]
    results: Any = iter(())
    if others or targets:
        arrays = {
            key: np.asarray(value, object if isinstance(value, bytes) else None)
            for key, value in supplied.items()
        }
        results = iter(stock(targets, others, feeds | arrays))
    return [supplied[key] if key in supplied else next(results) for key in keys]
