"""Explains the calls that wait on real queues, where TensorFlow itself says nothing."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import Network
from tf1compat._diagnostics import threads
from tf1compat._diagnostics.log import logger
from tf1compat._graph import ops
from tf1compat._runtime import deadline, shutdown
from tf1compat._runtime.errors import stalls
from tf1compat._runtime.fetches import QueueUses
from tf1compat._runtime.row_counts import RowCounts
from tf1compat._runtime.session import SessionState
from tf1compat._tf import sessions
from tf1compat._tf.hidden_ops import hidden_ops

_CHECKS_PER_STALL = 10
# A process that uses less than this share of one core is not computing a step.
_IDLE_LOAD = 0.2
# The functions that wait for threads, each with its variable that holds them.
_JOINS = {threading.Thread.join: "self", tf.compat.v1.train.Coordinator.join: "threads"}
# contrib's state saver gives this name to the op that inserts a sequence's first state.
_INITIAL_STATE = "insert_initial_state"
_QUEUE_PROBES = ("QueueSize", "QueueIsClosed")
_BARRIER_PROBES = ("BarrierReadySize", "BarrierIncompleteSize")

T = TypeVar("T")


@dataclasses.dataclass(eq=False, slots=True)
class _Call:
    """A call in progress.

    Attributes:
        suspects: The queues, and its takes from Barriers, that had no rows at the last check.
    """

    uses: QueueUses
    start: float
    suspects: frozenset[tf.Operation] = frozenset()


class Watchdog:
    """Watches the calls of one Session, from a thread that runs only while there are any.

    A long call may be computing, so a wait is reported only if the queue's size shows it. The lock
    guards the start and the end of the thread. A call takes it only to start one.
    """

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._calls: dict[threading.Thread, _Call] = {}
        self._counts = RowCounts()
        self._probes: dict[tf.Operation, Callable[[], list[Any]]] = {}
        self._explained: set[tf.Operation] = set()
        self._lock = threading.Lock()
        self._is_running = False

    def watch(self, uses: QueueUses, call: Callable[[], T]) -> T:
        """Makes a call that may wait on real queues."""
        thread = threading.current_thread()
        self._calls[thread] = _Call(uses, time.monotonic())
        if not self._is_running:
            self._start()
        try:
            result = call()
        except BaseException:
            self._counts.note_failure(uses)
            raise
        finally:
            self._calls.pop(thread, None)
        self._counts.note_result(uses, thread)
        return result

    def _start(self) -> None:
        with self._lock, contextlib.suppress(RuntimeError):  # An exiting process starts no thread.
            if not self._is_running:
                self._is_running = True
                thread = threading.Thread(target=self._loop, name="tf1compat-watchdog", daemon=True)
                shutdown.wait_at_exit([thread])
                thread.start()

    def _loop(self) -> None:
        interval = deadline.STALL_SECONDS / _CHECKS_PER_STALL
        while self._has_work():
            cpu_seconds = time.process_time()
            if self._state.closed.wait(interval):
                return
            is_idle = time.process_time() - cpu_seconds < _IDLE_LOAD * interval
            for thread, call in self._calls.copy().items():
                if time.monotonic() - call.start > deadline.STALL_SECONDS:
                    try:
                        with stalls.on_behalf_of(thread):
                            self._check(thread, call, is_idle)
                    except Exception:  # The Session may be closing, and the call must go on.
                        logger.debug("a wait could not be explained", exc_info=True)

    def _has_work(self) -> bool:
        with self._lock:
            self._is_running = False  # From here on, a new call either is seen or starts a thread.
            self._is_running = bool(self._calls)
            return self._is_running

    def _check(self, thread: threading.Thread, call: _Call, is_idle: bool) -> None:
        uses = call.uses
        if uses.enqueues and thread not in threads.places():
            return  # A runner's thread, whose job it is to wait.
        # A busy process may be computing with the rows of another choice.
        consumers = [*uses.consumers, *(uses.choices if is_idle else ())]
        waits = [(op, queue) for op, queue in consumers if self._is_unexplained(queue)]
        starved = frozenset(queue for _, queue in waits if self._is_starved(queue))
        starved |= {take for take in _takes_without_saving(uses) if self._lacks_states(take, uses)}
        # Runners may have been held up by the same thing as the call, so look twice.
        confirmed, call.suspects = starved & call.suspects, starved
        for take in confirmed.intersection(uses.barrier_ops):
            stalls.say_states_not_saved(take)
        for op, queue in waits:
            if queue in confirmed and self._explain(op, queue, thread, is_idle):
                self._explained.add(queue)
            elif ops.kind(op) in ops.READS:
                stalls.say_no_records(op)
        for op, queue in uses.enqueues:
            size = self._final_size(queue)
            may_wait = size is None or size > ops.capacity_of(queue)
            if may_wait and self._nobody_can_take() and (full := self._last_full_queue(queue)):
                self._explain_full(op, full, thread)

    def _is_unexplained(self, queue: tf.Operation) -> bool:
        return queue not in self._explained and self._state.queue(queue).is_real

    def _lacks_states(self, take: tf.Operation, uses: QueueUses) -> bool:
        """Whether the call has run before, and left the Barrier with only incomplete entries."""
        if not all(self._counts.has_run(op) for op, _ in uses.consumers):
            return False
        ready, incomplete = self._measure(ops.queue_of(take))
        return incomplete and not ready

    def _explain(
        self, op: tf.Operation, queue: tf.Operation, caller: threading.Thread, is_idle: bool
    ) -> bool:
        """Says what keeps a queue empty. Returns False if the call may have its rows already."""
        if _waits_for_gradients(queue):
            return True
        session = self._state.session()
        network = Network.around([queue], self._state.graph_state.runners)
        runners = network.upstream(queue) if queue in network.feeders else []
        for source in [queue, *(drained for runner in runners for drained in runner.drains)]:
            runner = network.feeders.get(source)
            if runner and sessions.has_threads(runner.queue_runner, session):
                continue
            if not self._is_starved(source):
                continue
            if runner and (error := self._state.failure_behind(source)):
                stalls.say_runner_failed(source, error)
            elif session.sess_str and source.get_attr("shared_name"):
                stalls.say_shared(source)
            elif runner:
                stalls.say_not_started(source)
            elif self._may_have_rows(source, caller, is_idle):
                return False
            else:
                stalls.say_no_runner(op, source, self._feeder(source, caller))
            return True
        if runners:
            stalls.say_slow_runners(queue, runners)
        return bool(runners)

    def _feeder(self, queue: tf.Operation, caller: threading.Thread) -> threading.Thread | None:
        """Of the threads that have enqueued to the queue, the likeliest to do so again."""
        feeders = self._counts.threads(ops.ENQUEUES, queue)
        return max(feeders, key=lambda t: (t.is_alive(), t is not caller), default=None)

    def _final_size(self, queue: tf.Operation) -> int | None:
        """`RowCounts.final_size`, for a queue that only this Session's own calls use."""
        runners = self._state.graph_state.runners
        if queue.get_attr("shared_name") or any(queue in (*r.fills, *r.drains) for r in runners):
            return None
        return self._counts.final_size(queue, [c.uses for c in self._calls.copy().values()])

    def _may_have_rows(self, queue: tf.Operation, caller: threading.Thread, is_idle: bool) -> bool:
        """Whether the script may have enqueued exactly what its calls take from an empty queue."""
        if (size := self._final_size(queue)) is not None and ops.users(queue, ops.CONSUMERS):
            return size >= ops.held_back(queue)
        feeder = self._feeder(queue, caller)
        return feeder is not None and not is_idle and (feeder is caller or not feeder.is_alive())

    def _nobody_can_take(self) -> bool:
        """Whether each thread that might dequeue is in an enqueue itself, or waits for another."""
        calls = self._calls.copy()
        joins = {thread: threads.awaited(thread, _JOINS) for thread in threading.enumerate()}
        needed = {thread for others in joins.values() for thread in others}
        needed.update(self._counts.threads(ops.CONSUMERS, None))
        others = [thread for thread in threads.places() if not thread.daemon or thread in needed]
        # A close that does not cancel waits behind the enqueues.
        blocked = {t for t, call in calls.items() if call.uses.enqueues or call.uses.closes}
        return not self._state.session().sess_str and all(
            thread in blocked or joins.get(thread) or not thread.is_alive()
            for thread in (threading.main_thread(), *calls, *others)
        )

    def _last_full_queue(self, queue: tf.Operation) -> tf.Operation | None:
        """The full queue that keeps this one full, or itself. None if a runner can make room."""
        if self._measure(queue)[0] < ops.capacity_of(queue):
            return None
        running = [
            runner
            for runner in self._state.graph_state.runners
            if queue in runner.drains
            and sessions.has_threads(runner.queue_runner, self._state.session())
        ]
        later = [self._last_full_queue(q) for r in running for q in r.fills if q is not queue]
        return None if None in later else next(iter(later), queue)

    def _explain_full(self, op: tf.Operation, full: tf.Operation, feeder: threading.Thread) -> None:
        outputs = [r.fills[0] for r in self._state.graph_state.runners if full in r.drains]
        # A runner that has ended has closed its queue.
        unstarted = [queue for queue in outputs if not self._measure(queue)[1]]
        if unstarted and feeder is threading.main_thread():
            stalls.say_not_started(unstarted[0])
        else:
            stalls.say_feeder_blocked(op, full, feeder)

    def _is_starved(self, queue: tf.Operation) -> bool:
        """Whether a dequeue would have to wait. One that is waiting takes each row as it comes."""
        size, is_closed = self._measure(queue)
        return size <= ops.held_back(queue) and not is_closed

    def _measure(self, queue: tf.Operation) -> list[Any]:
        """A queue's size and whether it is closed, or a Barrier's ready and incomplete entries."""
        if queue not in self._probes:
            kinds = _BARRIER_PROBES if queue.type == "Barrier" else _QUEUE_PROBES
            with hidden_ops(queue.graph).building(), tf.device(queue.device):
                tensors = [ops.build_on(queue, kind) for kind in kinds]
            # Blocked py_funcs may hold all of the Session's own threads.
            self._probes[queue] = sessions.raw_callable(self._state.session(), tensors, inline=True)
        return self._probes[queue]()


def _takes_without_saving(uses: QueueUses) -> list[tf.Operation]:
    """The call's takes from a state saver, if the call leaves one of its states unsaved."""

    def components(inserts: Iterable[tf.Operation]) -> set[int]:
        return {op.get_attr("component_index") for op in inserts}

    found = []
    for take in (op for op in uses.barrier_ops if op.type == "BarrierTakeMany"):
        inserts = ops.users(ops.queue_of(take), {"BarrierInsertMany"})
        states = components(op for op in inserts if _INITIAL_STATE in op.name)
        if states - components(op for op in inserts if op in uses.barrier_ops):
            found.append(take)
    return found


def _waits_for_gradients(queue: tf.Operation) -> bool:
    """Whether it is the token queue of a SyncReplicasOptimizer, which carries no input."""
    steps = ops.ancestors(ops.users(queue, ops.ENQUEUES))
    return any(op.type.endswith("AccumulatorTakeGradient") for op in steps)
