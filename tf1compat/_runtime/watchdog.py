"""Explains the calls that wait on real queues, where TensorFlow itself says nothing."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import Network
from tf1compat._diagnostics import threads
from tf1compat._diagnostics.log import logger
from tf1compat._graph import ops
from tf1compat._runtime import deadline, shutdown
from tf1compat._runtime.errors import stalls
from tf1compat._runtime.fetches import QueueUses
from tf1compat._runtime.session import SessionState
from tf1compat._tf import sessions
from tf1compat._tf.hidden_ops import hidden_ops

_CHECKS_PER_STALL = 10
# A process that uses less than this share of one core is not computing a step.
_IDLE_LOAD = 0.2
_JOINS = (threading.Thread.join, tf.compat.v1.train.Coordinator.join)

T = TypeVar("T")


@dataclasses.dataclass(eq=False, slots=True)
class _Call:
    """A call in progress.

    Attributes:
        suspects: The queues that had no rows for it at the last check.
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
        self._feeders: dict[tf.Operation, threading.Thread] = {}
        self._consumers: dict[tf.Operation, threading.Thread] = {}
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
            return call()
        finally:
            self._calls.pop(thread, None)
            for _, queue in uses.enqueues:
                self._feeders[queue] = thread
            for _, queue in uses.consumers:
                self._consumers[queue] = thread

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
                        self._check(thread, call, is_idle)
                    except Exception:  # The Session may be closing, and the call must go on.
                        logger.debug("a wait could not be explained", exc_info=True)

    def _has_work(self) -> bool:
        with self._lock:
            self._is_running = False  # From here on, a new call either is seen or starts a thread.
            self._is_running = bool(self._calls)
            return self._is_running

    def _check(self, thread: threading.Thread, call: _Call, is_idle: bool) -> None:
        if thread not in threads.places():
            return  # A runner's thread, whose job it is to wait.
        waits = [(op, q) for op, q in call.uses.consumers if self._is_unexplained(q)]
        starved = frozenset(queue for _, queue in waits if self._is_starved(queue))
        # Runners may have been held up by the same thing as the call, so look twice.
        confirmed, call.suspects = starved & call.suspects, starved
        for op, queue in waits:
            if queue in confirmed and self._explain(op, queue, thread, is_idle):
                self._explained.add(queue)
            elif ops.kind(op) in ops.READS:
                stalls.say_no_records(op)
        for op, queue in call.uses.enqueues:
            if self._nobody_can_take() and self._measure(queue)[0] >= ops.capacity_of(queue):
                stalls.say_feeder_blocked(op, thread)

    def _is_unexplained(self, queue: tf.Operation) -> bool:
        return queue not in self._explained and self._state.queue(queue).is_real

    def _explain(
        self, op: tf.Operation, queue: tf.Operation, caller: threading.Thread, is_idle: bool
    ) -> bool:
        """Says what keeps a queue empty. Returns False if the call may have its rows already."""
        network = Network.around([queue], self._state.graph_state.runners)
        runners = network.upstream(queue) if queue in network.feeders else []
        for source in [queue, *(drained for runner in runners for drained in runner.drains)]:
            runner = network.feeders.get(source)
            if runner and sessions.has_threads(runner.queue_runner, self._state.session()):
                continue
            if not self._is_starved(source):
                continue
            feeder = self._feeders.get(source)
            if runner and (error := self._state.failure_behind(source)):
                stalls.say_runner_failed(source, error)
            elif runner:
                stalls.say_not_started(source)
            elif feeder and not is_idle and (feeder is caller or not feeder.is_alive()):
                return False  # The script may have enqueued exactly what this step takes.
            else:
                stalls.say_no_runner(op, source, feeder)
            return True
        if runners:
            stalls.say_slow_runners(queue, runners)
        return bool(runners)

    def _nobody_can_take(self) -> bool:
        """Whether each thread that might dequeue is in an enqueue itself, or waits for another."""
        main, consumers = threading.main_thread(), set(self._consumers.copy().values())
        feeding = {thread for thread, call in self._calls.copy().items() if call.uses.enqueues}
        others = [t for t in threads.places() if not t.daemon or t in consumers]
        return not self._state.session().sess_str and all(
            thread in feeding or not thread.is_alive() or threads.is_inside(thread, _JOINS)
            for thread in (main, *others)
        )

    def _is_starved(self, queue: tf.Operation) -> bool:
        """Whether a dequeue would have to wait. One that is waiting takes each row as it comes."""
        size, is_closed = self._measure(queue)
        return size <= ops.held_back(queue) and not is_closed

    def _measure(self, queue: tf.Operation) -> list[Any]:
        """The size of a real queue, and whether it is closed."""
        if queue not in self._probes:
            with hidden_ops(queue.graph).building(), tf.device(queue.device):
                tensors = [ops.build_on(queue, kind) for kind in ("QueueSize", "QueueIsClosed")]
            # Blocked py_funcs may hold all of the Session's own threads.
            self._probes[queue] = sessions.raw_callable(self._state.session(), tensors, inline=True)
        return self._probes[queue]()
