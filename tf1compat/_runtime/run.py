"""Carries out one `Session.run`: supplies the outputs of its queue ops, then runs the rest."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.errors import StopScript
from tf1compat._graph import ops
from tf1compat._runtime.deadline import Deadline
from tf1compat._runtime.errors import messages, parsers
from tf1compat._runtime.fetches import QueueUses, Take, find_uses
from tf1compat._runtime.queue_ops import QueueOps
from tf1compat._runtime.session import SessionState
from tf1compat._runtime.watchdog import Watchdog
from tf1compat._tf import sessions
from tf1compat._tf.patches import Feeds, Run

_NO_ROWS = np.array(0, np.int32)

T = TypeVar("T")


class RunHandler:
    """Serves the calls of one Session."""

    def __init__(self, state: SessionState) -> None:
        self.state = state
        self._queue_ops = QueueOps(state)
        self._watchdog = Watchdog(state)
        self._annotated: set[tf.Operation] = set()
        self._runner_errors: list[tf.errors.OpError] = []
        self._annotating = threading.Lock()  # No other lock is taken while it is held.

    def uses(self, targets: Sequence[Any], fetches: Sequence[Any], feeds: Feeds) -> QueueUses:
        """What a call asks of the queues, worked out once for each set of fetches and feeds."""
        key = (*map(id, fetches), None, *targets, *feeds)
        uses = self.state.graph_state.uses.get(key)
        if uses is None:
            uses = find_uses(fetches, targets, [ref.deref() for ref in feeds])
            self.state.graph_state.uses[key] = uses
        return uses

    def is_stock(self, uses: QueueUses) -> bool:
        """Whether the call can go straight to TensorFlow, now and from now on."""
        return all(map(self.state.is_stock, uses.queues))

    def run(
        self,
        targets: Sequence[tf.Operation],
        fetches: Sequence[tf.Tensor],
        feeds: Feeds,
        options: tf.compat.v1.RunOptions,
        stock: Run,
    ) -> list[Any]:
        """Carries out one call.

        Args:
            targets: The ops to run.
            fetches: The tensors to evaluate.
            feeds: The script's own feeds.
            options: The call's own, or the defaults.
            stock: TensorFlow's own way to run the call.

        Returns:
            The values of the fetches.
        """
        if self.state.is_stopped:
            raise StopScript
        uses = self.uses(targets, fetches, feeds)
        if uses.real and not feeds:
            left = [op for op in targets if not self._queue_ops.skip_enqueue(op)]
            if len(left) < len(targets):
                targets, uses = left, self.uses(left, fetches, feeds)
        if uses.takes:
            self.state.misuse.note_call(uses)
            if options.trace_level:  # The profiler aborts on the empty trace of a call with no op.
                targets = [*targets, *uses.queues]
        follow_ups = self._update_counters(uses) if uses.counters else ()
        deadline = Deadline(options.timeout_in_ms)
        try:
            return self._serve(uses, targets, fetches, feeds, deadline, stock)
        except tf.errors.OpError as error:
            self._explain(error, uses)
            raise
        finally:
            for follow_up in follow_ups:
                follow_up()

    def _serve(
        self,
        uses: QueueUses,
        targets: Sequence[tf.Operation],
        fetches: Sequence[tf.Tensor],
        feeds: Feeds,
        deadline: Deadline,
        stock: Run,
    ) -> list[Any]:
        closed = [self._queue_ops.close(op) for op in uses.closes]
        if closed and all(closed):
            return []
        answers = {op: self._queue_ops.make_real(op, queue) for op, queue in uses.real}
        supplied, zero_sizes, may_wait = {}, {}, bool(uses.real or uses.closes)
        for take in uses.takes:
            values = self._queue_ops.take(take, self._count(take, feeds, stock), deadline)
            if values is None:
                may_wait = True
                continue
            supplied.update({key: values[index] for index, key in take.outputs})
            targets = [op for op in targets if op is not take.op]
            if take.can_take_none and take.size is not None:
                zero_sizes[take.size.ref()] = _NO_ROWS
        answers.update({op: self._queue_ops.measure(op) for op in uses.measurements})
        supplied.update({op.outputs[0].ref(): v for op, v in answers.items() if v is not None})
        rest = supplied, [*targets, *uses.extra_targets], fetches, feeds | zero_sizes, stock
        return self._watch(uses, lambda: _run_with(*rest)) if may_wait else _run_with(*rest)

    def run_stock(self, uses: QueueUses, call: Callable[[], T]) -> T:
        """Makes a call whose queues are all real, and explains its waits and its errors."""
        try:
            return self._watch(uses, call)
        except tf.errors.OpError as error:
            self._explain(error, uses)
            raise

    def _watch(self, uses: QueueUses, call: Callable[[], T]) -> T:
        for _, queue in (*uses.consumers, *uses.choices):
            self.state.note_consumer(queue)
        return self._watchdog.watch(uses, call)

    def _explain(self, error: tf.errors.OpError, uses: QueueUses) -> None:
        """Adds what is known to a call's error, or raises its cause in its place."""
        if self.state.is_stopped:
            raise StopScript from None
        if isinstance(error, tf.errors.InvalidArgumentError) and uses.consumers:
            self._annotate(error)
        if not (isinstance(error, tf.errors.OutOfRangeError) and error.node_def):
            return
        self.annotate_runner_errors()
        for queue in (queue for op, queue in uses.consumers if op.name == error.node_def.name):
            if cause := self.state.failure_behind(queue):
                raise cause from None
            if not uses.enqueues:  # A runner expects the end.
                self.state.explain_end(error, queue)

    def note_runner_error(self, error: tf.errors.OpError) -> None:
        """Keeps a stock runner's error for `annotate_runner_errors`.

        The search takes time, and the runner must count its thread as ended first. It would leave
        its queue open if the other threads reached the end meanwhile.
        """
        self._runner_errors.append(error)

    def annotate_runner_errors(self) -> None:
        """Returns when the errors of stock runners so far have their notes."""
        with self._annotating:
            while self._runner_errors:
                self._annotate(self._runner_errors.pop(0))

    def _annotate(self, error: tf.errors.OpError) -> None:
        """Traces an op's first error to the input. A script that skips bad batches meets many."""
        session = self.state.session()
        op = error.op or messages.failing_op(error, session.graph)
        if op and op not in self._annotated:
            self._annotated.add(op)
            parsers.annotate(error, op, sessions.session_config(session))

    def _update_counters(self, uses: QueueUses) -> list[Callable[[], None]]:
        """Updates the call's epoch counters. Returns what to do after it has assigned to them."""
        follow_ups = []
        for variable, is_assigned in uses.counters:
            for pipeline in self.state.all_pipelines():
                follow_assignment = pipeline.epochs.update(variable)
                follow_ups += [follow_assignment] * is_assigned
        return follow_ups

    def _count(self, take: Take, feeds: Feeds, stock: Run) -> int | None:
        """How many rows the op asks for in this call."""
        if take.size is None or take.count is not None or self.state.is_stock(take.queue):
            return take.count
        given = feeds.get(take.size.ref())
        return int(stock([], [take.size], feeds)[0] if given is None else given)

    def leave_to_tensorflow(
        self, targets: Sequence[tf.Operation], fetches: Sequence[tf.Tensor], feeds: Sequence[Any]
    ) -> None:
        """Prepares for a call that cannot be served, such as a `partial_run`."""
        uses = find_uses(fetches, targets, feeds)
        consumers = [*uses.closes, *(take.op for take in uses.takes)]
        for op, queue in (*uses.real, *((op, ops.queue_of(op)) for op in consumers)):
            self._queue_ops.make_real(op, queue)
        for _, queue in uses.consumers:
            self.state.note_consumer(queue)


def _run_with(
    supplied: Feeds,
    targets: Sequence[tf.Operation],
    fetches: Sequence[tf.Tensor],
    feeds: Feeds,
    stock: Run,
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
        # TensorFlow may keep a fed array, as a variable does, and the script may edit its result.
        supplied = {key: copy.copy(supplied[key]) for key in keys if key in supplied}
    return [supplied[key] if key in supplied else next(results) for key in keys]
