"""Does the work of one queue op or reader op, for the compiled queues of a Session."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import runner_closers
from tf1compat._diagnostics.reasons import Reason, Unsupported, location_of
from tf1compat._graph import ops
from tf1compat._runtime import estimates, fallback
from tf1compat._runtime.deadline import Deadline
from tf1compat._runtime.errors import stalls
from tf1compat._runtime.fetches import Take, queues_behind
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._runtime.queue import Exhausted, Queue
from tf1compat._runtime.readers import ServedReader
from tf1compat._runtime.session import SessionState
from tf1compat._runtime.state import FILLING_STATES, State

# A thread of the script that runs an enqueue op in a loop must not take a core to do nothing.
_STEP_SECONDS = 0.001


class _HandedOver(Exception):
    """The rows moved to the real queue while the call waited, so the real op has to run."""


class QueueOps:
    """The queue ops of one Session. A result of None or False means that the real op has to run."""

    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._readers: dict[tf.Operation, ServedReader] = {}

    def take(self, take: Take, count: int | None, deadline: Deadline) -> list[Any] | None:
        """The outputs of a dequeue or a read."""
        queue = self._state.queue(take.queue)
        if take.queue not in self._state.pipelines and queue.state is not State.REAL:
            self._state.wait_for_start(queue, deadline)
        pipeline = self._state.pipelines.get(take.queue)
        if pipeline is None or (queue := pipeline.queue_for(queue, take.op)).is_real:
            return None
        try:
            if count is not None and count <= 0:
                raise Unsupported("dynamic-size", "it asks for no rows", take.op)
            if not take.is_read:
                return self._dequeue(pipeline, queue, take, count, deadline)
            names = self._file_names(pipeline, queue, take, deadline)
            return self._reader(take.op).read(take.op, count, names.__next__)
        except Unsupported as error:
            self._hand_over(take.queue, take.op, error.reason)
        except _HandedOver:
            pass
        return None

    def _file_names(
        self, pipeline: Pipeline, queue: Queue, take: Take, deadline: Deadline
    ) -> Iterator[bytes]:
        """The names for one read, which may go through empty files for ever."""
        stall = time.monotonic() + deadline.stall_seconds
        while True:
            yield self._dequeue(pipeline, queue, take, None, deadline)[0]
            deadline.check()
            if time.monotonic() > stall:
                stall = math.inf
                stalls.say_no_records(take.op)

    def _reader(self, read: tf.Operation) -> ServedReader:
        op = read.inputs[0].op
        return self._readers.get(op) or self._readers.setdefault(op, ServedReader(op))

    def _dequeue(
        self, pipeline: Pipeline, queue: Queue, take: Take, count: int | None, deadline: Deadline
    ) -> list[Any]:
        deadline.on_stall, deadline.waited = lambda: _explain_stall(pipeline, queue), 0.0
        try:
            rows = queue.take(count, take.allow_fewer, deadline)
        except Exhausted:
            raise self._closed_error(pipeline, queue, take.op, count or 1) from None
        finally:
            if deadline.waited and queue.op in pipeline.entries:
                pipeline.entries[queue.op].note_wait(deadline.waited)
        if rows is None:
            raise _HandedOver
        pipeline.run.rows += count or 1
        return rows

    def _closed_error(
        self, pipeline: Pipeline, queue: Queue, op: tf.Operation, count: int
    ) -> BaseException:
        if self._state.is_closed:
            return tf.errors.CancelledError(None, None, "The Session was closed.")
        if queue.failure and queue.op not in pipeline.outputs:
            return queue.failure
        return self._state.failure_behind(queue.op) or tf.errors.OutOfRangeError(
            op.node_def,
            None,
            f"{ops.kind(queue.op)} '{queue.op.name}' is closed and has insufficient elements "
            f"(requested {count}, current size {queue.buffer.rows})",
        )

    def close(self, op: tf.Operation) -> bool:
        """Closes a queue. The script's own close of an output queue needs the real queue."""
        queue = self._state.queue(ops.queue_of(op))
        self._state.use_real(queue.op)
        pipeline = self._state.pipelines.get(queue.op)
        if pipeline is None:
            return False
        runner = pipeline.network.feeders[queue.op].queue_runner
        if queue.op in pipeline.outputs and op not in runner_closers(runner):
            self._hand_over(queue.op, op)
            return False
        return pipeline.close(queue, op.get_attr("cancel_pending_enqueues"))

    def skip_enqueue(self, op: tf.Operation) -> bool:
        """Skips a runner's own enqueue op that the script runs too: the dataset gives that row."""
        pipeline = next((p for p in self._state.all_pipelines() if p.is_runner_step(op)), None)
        if pipeline is None:
            return False
        time.sleep(_STEP_SECONDS)
        if not any(queue.state in FILLING_STATES for queue in pipeline.outputs.values()):
            raise tf.errors.OutOfRangeError(op.node_def, None, f"'{op.name}' has no more input.")
        return True

    def measure(self, op: tf.Operation) -> Any:
        """The value of a `size`, an `is_closed` or a reader's counter."""
        resource, kind = op.inputs[0].op, ops.kind(op)
        queue = self._state.queue(next(iter(queues_behind(resource)), resource))
        pipeline = self._state.pipelines.get(queue.op)
        if pipeline is None or queue.is_real:
            return None
        if kind == "QueueSize":
            value = estimates.size(pipeline, queue)
        elif kind == "QueueIsClosed":
            value = queue.state is State.INNER_CLOSED
        else:
            records, files = self._reader_counts(pipeline, resource)
            value = records if kind == "ReaderNumRecordsProduced" else files
        return op.outputs[0].dtype.as_numpy_dtype(value)

    def _reader_counts(self, pipeline: Pipeline, op: tf.Operation) -> tuple[int, int]:
        if any(map(pipeline.is_runner_source, ops.users(op))):
            return estimates.records_read(pipeline, op), estimates.files_read(pipeline, op)
        reader = self._readers.get(op)
        return (reader.produced, reader.completed) if reader else (0, 0)

    def make_real(self, op: tf.Operation, queue: tf.Operation) -> Any:
        """Prepares for an op that needs the real queue. An inner queue can only be measured."""
        if self._state.queue(queue).is_real:
            return None
        self._state.use_real(queue)
        pipeline = self._state.pipelines.get(queue)
        if pipeline is None:
            return None
        if queue not in pipeline.outputs:
            if ops.kind(op) in ("QueueSize", "QueueIsClosed"):
                return self.measure(op)
            fallback.refuse_change(op, self._state.queue(queue))
        self._hand_over(queue, op)
        return None

    def _hand_over(self, queue: tf.Operation, op: tf.Operation, why: Reason | None = None) -> None:
        why = why or Reason("real-queue-needed", f"the script runs '{op.name}'", location_of(op))
        pipeline = self._state.pipelines[queue]
        served = pipeline.queue_for(self._state.queue(queue), op)
        pipeline.fallback.hand_over(served, list(self._readers.values()), why)


def _explain_stall(pipeline: Pipeline, queue: Queue) -> None:
    if idle := pipeline.idle_runners(queue.op):
        for runner in idle:
            stalls.say_not_started(runner.fills[0])
    elif pipeline.executor.program.uses_service:
        stalls.say_waiting_for_workers(queue.op)
    else:
        stalls.say_slow_runners(queue.op, pipeline.network.upstream(queue.op))
