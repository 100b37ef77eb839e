"""The layer's part in one Session: its queues, and the engine that each runner starts on.

One lock for each Session guards the state and the buffer of all its queues, and the bookkeeping of
its pipelines. Nothing holds it while it waits for a dataset or for room in a real queue.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable
from typing import NoReturn, cast

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.frontend.network import Network, RunnerInfo
from tf1compat._diagnostics.errors import StopScript
from tf1compat._diagnostics.log import warn_once
from tf1compat._graph import ops
from tf1compat._runtime import stop
from tf1compat._runtime.deadline import Deadline
from tf1compat._runtime.engine import Use, choose_engine, report_python_fed, session_obstacle
from tf1compat._runtime.errors import stalls
from tf1compat._runtime.errors.misuse import Misuse
from tf1compat._runtime.graph_state import GraphState
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._runtime.queue import Queue
from tf1compat._runtime.state import Event, State
from tf1compat._tf import sessions
from tf1compat._tf.protocols import Coordinator, Runner, Session, SessionRef


class SessionState:
    """The queues and the pipelines of one Session.

    Attributes:
        pipelines: The compiled pipeline of each queue that has one.
        is_closed: Whether the Session has been closed.
        closed: Set at the same time, for threads that wait for it.
        is_stopped: Whether `explain` or `check` has stopped the script. Its calls then end it.
        misuse: What the Session has shown of mistakes in the use of its queues.
    """

    def __init__(self, session: Session) -> None:
        self.session = cast(SessionRef, weakref.ref(session))
        self.graph_state = GraphState.of(session.graph)
        self.pipelines: dict[tf.Operation, Pipeline] = {}
        self.is_closed = self.is_stopped = False
        self.closed = threading.Event()
        self.misuse = Misuse()
        self._is_exiting = False
        self._reported: set[tf.Operation] = set()
        self._queues: dict[tf.Operation, Queue] = {}
        self._networks: dict[RunnerInfo, Network] = {}
        self._coordinators: dict[RunnerInfo, Coordinator | None] = {}
        self._failures: dict[RunnerInfo, BaseException] = {}
        self._lock = threading.RLock()

    def queue(self, op: tf.Operation) -> Queue:
        """The state of a queue op in this Session."""
        return self._queues.get(op) or self._queues.setdefault(op, Queue(op, self._lock))

    def is_stock(self, op: tf.Operation) -> bool:
        """Whether the layer has no part in a queue, now and from now on."""
        return op not in self.pipelines and self.queue(op).state is State.REAL

    def all_pipelines(self) -> list[Pipeline]:
        """Each compiled pipeline once."""
        return list(dict.fromkeys(self.pipelines.values()))

    def sessions_with_iterators(self) -> list[Session]:
        """The Sessions that the pipelines' datasets run in."""
        return [executor.session for p in self.all_pipelines() for executor in p.executors]

    # The runners' side

    def start(self, queue_runner: Runner, coordinator: Coordinator | None) -> Pipeline | None:
        """Chooses the engine of a runner that is about to start. Returns its pipeline, if any."""
        runner = self.graph_state.info_for(queue_runner)
        if _config.current().explain or self.is_stopped:
            self._explain_and_stop(coordinator is not None)
        with self._lock:
            if runner not in self._networks:
                self._decide(runner, coordinator is not None)
            elif not sessions.has_threads(queue_runner, self.session()):
                self.misuse.note_restart(runner.fills, self._was_stopped(runner))
            self._coordinators[runner] = coordinator
        return self.pipeline_of(runner)

    def _was_stopped(self, runner: RunnerInfo) -> bool:
        coordinator = self._coordinators.get(runner)
        return bool(coordinator and coordinator.should_stop())

    def _explain_and_stop(self, has_coordinator: bool) -> NoReturn:
        """Reports every pipeline of the graph, and ends the script's threads that use it."""
        session, self.is_stopped = self.session(), True
        with self._lock:
            for runner in self.graph_state.runners:
                if runner not in self._networks:
                    self._decide(runner, has_coordinator)
        queues = [op for op in session.graph.get_operations() if ops.kind(op) in ops.ALL_QUEUES]
        for op in filter(self._is_python_fed, queues):
            report_python_fed(op)
        self.close()
        stop.close_real_queues(session, [op for op in queues if op not in self.pipelines])
        for listener in stop.listeners:
            listener(session, self.all_pipelines(), has_coordinator)
        raise StopScript

    def _decide(self, runner: RunnerInfo, has_coordinator: bool) -> None:
        undecided = [other for other in self.graph_state.runners if other not in self._networks]
        network = Network.around(runner.fills, undecided)
        start = time.monotonic()
        compiled = choose_engine(network, self.session(), self._use_of, has_coordinator)
        self._networks |= dict.fromkeys(network.runners, network)
        queues = {op: self.queue(op) for op in network.feeders}
        if compiled:
            pipeline = Pipeline(compiled, queues, self.session, self._lock)
            pipeline.run.startup += time.monotonic() - start
            self.pipelines = self.pipelines | dict.fromkeys(queues, pipeline)
        else:
            for op in queues:
                self.use_real(op)

    def _use_of(self, op: tf.Operation) -> Use | None:
        state = self.queue(op).state
        if state in (State.INNER, State.INNER_CLOSED):
            return Use.IN_A_DATASET
        if any(op in runner.fills for runner in self._networks):
            return Use.BY_A_RUNNER
        return Use.BY_THE_SCRIPT if state is State.REAL else None

    def pipeline_of(self, runner: RunnerInfo) -> Pipeline | None:
        """The compiled pipeline that does the runner's work, if there is one."""
        pipeline = self.pipelines.get(runner.fills[0])
        return pipeline if pipeline and runner in pipeline.network.runners else None

    def step_for(self, runner: RunnerInfo, pipeline: Pipeline) -> Callable[[], None]:
        """What a runner's thread calls over and over in place of its enqueue op."""

        def step() -> None:
            coordinator = self._coordinators.get(runner)
            try:
                if pipeline.step(runner):
                    return
            except tf.errors.OpError as error:
                # Scripts take the closed queue for the end of input, and often never join.
                is_fault = not isinstance(error, tf.errors.CancelledError)
                if is_fault and coordinator and not coordinator.should_stop():
                    warn_once(f"{error.message} [input-failed]")
                raise
            if self.is_closed and not self._is_exiting and coordinator:
                raise tf.errors.CancelledError(None, None, "The Session was closed.")
            if self.queue(runner.fills[0]).failure and coordinator:
                coordinator.wait_for_stop()  # Leave the closing to the cancel op.
            raise tf.errors.OutOfRangeError(None, None, "The input has ended.")

        return step

    def runner_failed(self, runner: RunnerInfo, error: BaseException) -> None:
        """Notes the error of a runner without a Coordinator, and wakes those who wait for it."""
        if self.is_closed or isinstance(error, tf.errors.CancelledError):
            return
        pipeline = self.pipeline_of(runner)
        if not pipeline and sessions.has_threads(runner.queue_runner, self.session()):
            return  # As in TF1, the other threads go on.
        self._failures[runner] = error
        if pipeline and runner.fills[0] in pipeline.outputs:
            pipeline.close_after_failure(self.queue(runner.fills[0]))
        elif _config.current().engine == "data" and runner in self._networks:
            self.session().run(runner.queue_runner.cancel_op)

    # The script's side

    def note_consumer(self, op: tf.Operation) -> None:
        """Reports a real queue that a call is about to take from, if no runner is connected to it.

        Raises:
            UnsupportedPipelineError: Python feeds the queue, in strict mode.
        """
        if op not in self._reported and self._is_python_fed(op):
            if _config.current().explain:
                self._explain_and_stop(has_coordinator=True)
            report_python_fed(op)
        self._reported.add(op)

    def _is_python_fed(self, op: tf.Operation) -> bool:
        has_runner = any(op in (*r.fills, *r.drains) for r in self.graph_state.runners)
        return not has_runner and bool(ops.users(op, ops.ENQUEUES))

    def explain_end(self, error: BaseException, op: tf.Operation) -> None:
        """Explains the error of a call that has found a queue closed, with no fault behind it."""
        runners = [runner for runner in self.graph_state.runners if op in runner.fills]
        self.misuse.explain_end(error, op, any(map(self._was_stopped, runners)))

    def failure_behind(self, op: tf.Operation) -> BaseException | None:
        """What to raise at a queue that an error has closed; None if its input simply ended.

        With a Coordinator that is an OutOfRangeError, as in TF1, but one that names the cause.
        """
        network = next((n for n in list(self._networks.values()) if op in n.feeders), None)
        for runner in network.upstream(op) if network else ():
            if runner in self._failures:
                return self._failures[runner]
            error = sessions.reported_error(self._coordinators.get(runner))
            if error and not isinstance(error, tf.errors.CancelledError):
                cause = f"{type(error).__name__}: {getattr(error, 'message', error)}"
                message = f"Queue '{ops.display_name(op)}' is closed because of an error. {cause}"
                lines = [message, *getattr(error, "__notes__", ())]
                return tf.errors.OutOfRangeError(None, None, "\n".join(lines))
        return None

    def use_real(self, op: tf.Operation) -> None:
        """Leaves a queue to TensorFlow, unless its network has been compiled already."""
        with self._lock:
            if op not in self.pipelines:
                self.queue(op).apply(Event.USE_REAL)

    def wait_for_start(self, queue: Queue, deadline: Deadline) -> None:
        """Waits until the queue's engine has been chosen, if there is anything to choose."""
        op = queue.op
        has_runner = any(op in runner.fills for runner in self.graph_state.runners)
        is_ours = has_runner and not (op.get_attr("shared_name") or self.is_closed)
        if not is_ours or _config.current().engine != "data" or session_obstacle(self.session()):
            self.use_real(op)
        deadline.on_stall = lambda: self._note_not_started(op)
        queue.wait_for_start(deadline)

    def _note_not_started(self, op: tf.Operation) -> None:
        stalls.say_not_started(op)
        if _config.current().explain and threading.current_thread() is threading.main_thread():
            raise StopScript

    def close(self, is_exiting: bool = False) -> None:
        """Closes all queues, and ends the datasets and the threads that fill them."""
        if self.is_closed:
            return
        with self._lock:
            self._is_exiting, self.is_closed = is_exiting, True
            for queue in list(self._queues.values()):
                queue.close()
        self.closed.set()
        for pipeline in self.all_pipelines():
            pipeline.shut_down()
