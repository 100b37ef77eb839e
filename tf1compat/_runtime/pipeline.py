"""One compiled network in one Session: the work of its runners' threads."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Mapping

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis
from tf1compat._compiler.backends.delivery import Delivery
from tf1compat._compiler.frontend.network import RunnerInfo
from tf1compat._diagnostics import short_runs
from tf1compat._diagnostics.log import logger
from tf1compat._graph.ops import as_op, capacity_of, kind
from tf1compat._runtime import shutdown
from tf1compat._runtime.buffer import RowBuffer
from tf1compat._runtime.engine import history_of, report_compiled
from tf1compat._runtime.epochs import EpochCounters
from tf1compat._runtime.errors import search
from tf1compat._runtime.executor import Executor
from tf1compat._runtime.fallback import Fallback
from tf1compat._runtime.graph_state import CompiledNetwork
from tf1compat._runtime.queue import Queue
from tf1compat._runtime.shuffle_buffer import MixingBuffer, ShuffleBuffer
from tf1compat._runtime.source import Source
from tf1compat._runtime.state import FILLING_STATES, Event, State
from tf1compat._runtime.thread_errors import ThreadErrors
from tf1compat._tf.protocols import SessionRef

# How long an output queue that has ended waits for another to report their common error.
_REPORT_SECONDS = 10.0


class Pipeline:
    """Fills the output queues of a network from their datasets.

    One thread of each output queue's runner fills it. The other threads only wait, since the work
    of the inner queues is part of the outputs' datasets.

    Args:
        compiled: The network's plans and datasets.
        queues: All of its queues.
        session: Returns the script's Session, which this object must not keep alive.
        lock: The Session's lock, which guards the attributes.

    Attributes:
        outputs: The queues that the script takes its batches from.
        executors: The main one, and one for each side queue that reads a copy.
        run: What the pipeline has cost and given.
    """

    def __init__(
        self,
        compiled: CompiledNetwork,
        queues: Mapping[tf.Operation, Queue],
        session: SessionRef,
        lock: threading.RLock,
    ) -> None:
        self.network, self.deliveries = compiled.network, compiled.main.deliveries
        self._compiled, self._queues, self._lock = compiled, queues, lock
        self._changed = threading.Condition(lock)
        self.run = history_of(self.network).latest = short_runs.Run()
        self.executor = Executor(compiled.main.program, session)
        self.executors = [self.executor]
        self.outputs = {op: queues[op] for op in self.network.outputs}
        self.entries = {op: report_compiled(op, compiled.main) for op in self.outputs}
        self.fallback = Fallback(session, compiled, self.entries)
        self.epochs = EpochCounters(compiled.planner, self.executor, self.outputs)
        self._sources: dict[Queue, Source] = {}
        self._errors: dict[Executor, ThreadErrors] = {}
        self._side_queues: dict[tuple[tf.Operation, bool], Queue] = {}
        self._started: set[RunnerInfo] = set()
        self._fillers: dict[tf.Operation, threading.Thread] = {}
        self._finished: set[tf.Operation] = set()
        for op, queue in queues.items():
            if op in self.outputs:
                self._serve(queue, self.executor, self.deliveries[op])
            else:
                queue.apply(Event.INLINE)

    def _serve(self, queue: Queue, executor: Executor, delivery: Delivery) -> None:
        op = queue.op
        errors = self._errors.setdefault(executor, ThreadErrors(self._compiled.planner, executor))
        self._sources[queue] = Source(executor, op, delivery.plan, errors)
        if delivery.shuffles_in_buffer:
            sizes = capacity_of(op), op.get_attr("min_after_dequeue")
            is_seeded = bool(op.get_attr("seed") or op.get_attr("seed2"))
            queue.serve(ShuffleBuffer(*sizes, executor.draws(op), is_seeded))
        elif delivery.mixes_in_buffer:
            queue.serve(MixingBuffer(delivery.read_ahead))
        else:
            follows_pool = kind(op) == "RandomShuffleQueue"
            queue.serve(RowBuffer(delivery.padded, delivery.read_ahead, follows_pool))

    # The runners' side

    def step(self, runner: RunnerInfo) -> bool:
        """One turn of a runner's thread. Returns False when the thread should end.

        Raises:
            tf.errors.OpError: The input failed, or the script closed the real queue.
        """
        op = runner.fills[0]
        queue = self.outputs.get(op)
        if queue and self._fillers.get(op) is threading.current_thread():
            return self._fill(queue)
        with self._changed:
            self._started.add(runner)
            self._changed.notify_all()
            if queue and op not in self._fillers:
                self._fillers[op] = threading.current_thread()
                shutdown.wait_at_exit([self._fillers[op]])
                self._changed.wait_for(lambda: not self.idle_runners(op) or op in self._finished)
                return True
            outputs = set(self._compiled.outputs_after(op))
            self._changed.wait_for(lambda: op in self._finished or outputs <= self._finished)
            return False

    def _fill(self, queue: Queue) -> bool:
        """Waits for room, and moves one chunk on. Returns False when the input has ended."""
        source, state = self._sources[queue], queue.wait_for_room()
        if state not in FILLING_STATES:
            return False
        if state is State.PUMPED and queue.buffer.rows:
            self.fallback.pump(queue)
        elif source.has_ended:
            return self._end(queue, source)
        elif not source.is_open:
            start = time.monotonic()
            source.open()
            self.run.startup += time.monotonic() - start
        elif chunk := source.pull():
            queue.put(chunk)
        elif source.error and len(self._sources) > 1 and analysis.has_shared(source.rows):
            queue.read_ahead()  # The other consumers end now, and are waiting for this error.
        return True

    def _end(self, queue: Queue, source: Source) -> bool:
        if not source.error and self._another_has_failed():
            self._wait_for_other_failure(queue)
        planner, error = self._compiled.planner, source.error
        self.run.has_failed |= bool(error)
        failure = error and search.explain(error, queue.op, planner, source.executor)
        if not queue.end(failure):
            return True
        if failure:
            raise failure from None
        return False

    def _another_has_failed(self) -> bool:
        sources = [self._sources[queue] for queue in self.outputs.values()]
        return any(source.error for source in sources) or self.executor.shared_input_failed()

    def _wait_for_other_failure(self, queue: Queue) -> None:
        """An error in a shared input goes to one consumer. The others must not end cleanly."""
        is_known = any(source.error for source in list(self._sources.values()))
        for other, source in list(self._sources.items()):
            if source.error or not is_known:
                other.read_ahead()
        with queue.changed:
            queue.changed.wait_for(lambda: queue.state not in FILLING_STATES, _REPORT_SECONDS)

    def fill_to_capacity(self) -> None:
        """Lets the runners end if the output queues would have held all the rows that are left."""
        for op, queue in self.outputs.items():
            queue.read_ahead(capacity_of(op) + 1)

    def thread_ended(self, runner: RunnerInfo) -> None:
        """Frees a dataset if the calling thread is the one that pulled from it."""
        op = runner.fills[0]
        if self._fillers.get(op) is threading.current_thread():
            self._finish(op)
            if self._finished >= set(self.outputs) and not self.has_ended(op):
                self.executor.stop()
            self.executor.release(op)

    def _finish(self, op: tf.Operation) -> None:
        with self._changed:
            self._finished.add(op)
            self._changed.notify_all()

    def has_ended(self, output: tf.Operation) -> bool:
        """Whether the dataset of an output queue has no more rows."""
        return self._sources[self.outputs[output]].has_ended

    def idle_runners(self, op: tf.Operation) -> list[RunnerInfo]:
        """The runners that the queue depends on and whose threads have not started."""
        return [runner for runner in self.network.upstream(op) if runner not in self._started]

    def is_runner_step(self, op: tf.Operation) -> bool:
        """Whether this is the enqueue op of a running runner that takes rows from another queue."""
        runners = [
            runner for runner in self.network.runners if runner.drains and runner in self._started
        ]
        return any(op in map(as_op, runner.queue_runner.enqueue_ops) for runner in runners)

    def close(self, queue: Queue, cancels: bool) -> bool:
        """Does the work of a close op. Returns False if that op has to run as well."""
        is_served = queue.close()
        self._finish(queue.op)
        outputs = self._compiled.outputs_after(queue.op)
        if all(map(self.has_ended, outputs)):
            return is_served
        if queue.op in self.outputs:
            if self._finished >= set(self.outputs):
                self.executor.stop()
        elif not self._finished >= set(outputs):
            upstream = self.network.upstream(queue.op)
            self.epochs.end_producers({op for runner in upstream for op in runner.fills})
            if cancels:
                self.executor.end_files(queue.op, capacity_of(queue.op))
        return is_served

    def close_after_failure(self, queue: Queue) -> None:
        """Closes a queue that no cancel op is going to close, so that its consumers wake."""
        if not queue.close():
            self.fallback.close(queue)

    def shut_down(self) -> None:
        """Ends every dataset and thread, because the Session or the process is ending."""
        for queue in list(self._side_queues.values()):
            queue.close()
        for op in self._queues:
            self._finish(op)
        for executor in self.executors:
            executor.close()

    # The script's side

    def queue_for(self, queue: Queue, op: tf.Operation) -> Queue:
        """The queue that serves an op of the script: for an inner queue, a side queue.

        A side queue competes with the runners for the inner queue's rows. If the op is a runner's
        own, or was built after the start, the side queue reads a copy of them instead.
        """
        if queue.op in self.outputs:
            return queue
        competes = queue.op in self.deliveries and not self.is_runner_source(op)
        with self._lock:
            for side in self._side_queues.values():
                if side.op is queue.op and side.is_real:
                    return side
            if (queue.op, competes) not in self._side_queues:
                self._side_queues[queue.op, competes] = self._start_side_queue(queue.op, competes)
            return self._side_queues[queue.op, competes]

    def _start_side_queue(self, op: tf.Operation, competes: bool) -> Queue:
        side = Queue(op, self._lock)
        how = "beside its runners" if competes else "from a copy of its input"
        logger.debug("the script takes the rows of inner queue '%s' %s", side.name, how)
        if competes:
            self._serve(side, self.executor, self.deliveries[op])
        else:
            copy = self._compiled.copy_of(op)
            self.executors.append(self.executor.for_program(copy.program))
            self._serve(side, self.executors[-1], copy.deliveries[op])

        def fill() -> None:
            with contextlib.suppress(tf.errors.OpError):
                while self._fill(side):
                    pass
            self.close_after_failure(side)

        thread = threading.Thread(target=fill, name="tf1compat-side-queue", daemon=True)
        shutdown.wait_at_exit([thread])
        thread.start()
        return side

    def is_runner_source(self, op: tf.Operation) -> bool:
        """Whether a runner takes its input from this op, which the dataset now does for it."""
        return op in self._compiled.planner.runner_sources
