"""Without a Coordinator an error ends one thread of a runner, and the others go on."""

from __future__ import annotations

import collections

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._diagnostics.log import logger
from tf1compat._runtime.errors import messages, search
from tf1compat._runtime.executor import Executor
from tf1compat._tf import sessions


class ThreadErrors:
    """The errors of one executor. Its datasets share them, since they may share an input."""

    def __init__(self, planner: Planner, executor: Executor) -> None:
        self._planner, self._executor = planner, executor
        self._errors: list[tf.errors.OpError] = []

    def add(self, error: tf.errors.OpError) -> None:
        """Notes an error that a dataset has raised."""
        self._errors.append(error)

    def clear(self) -> None:
        """Forgets the errors so far."""
        self._errors.clear()

    def warn(self, error: tf.errors.OpError, queue: tf.Operation) -> None:
        """Reports an error after which the dataset of the queue goes on."""
        if error is self._errors[0]:
            error = search.explain(error, queue, self._planner, self._executor)
        else:  # Another search would find the first bad record again.
            error = messages.reworded(error, messages.failing_op(error, queue.graph) or queue)
        logger.warning(
            "%s Without a Coordinator this ends one thread of its runner, and any others go on. "
            "[input-failed]",
            error.message,
        )

    def fatal_error(self, rows: plan.Plan) -> tf.errors.OpError | None:
        """For a dataset that has ended, the last error if that end was not the end of its input."""
        if not self._errors:
            return None
        lost, origins = self._lost_rows(), {stage.origin for stage in plan.walk(rows)}
        runners = self._planner.enqueues.values()
        enqueue_ops = {enqueue.op for enqueues in runners for enqueue in enqueues}
        reader_failed = len(self._errors) > sum(lost[op] for op in enqueue_ops)
        # A py_func's StopIteration leaves a row unfinished too, so the errors have to add up.
        no_thread_left = any(
            all(e.op in origins and lost[e.op] >= e.threads for e in enqueues)
            and len(self._errors) >= sum(e.threads for e in enqueues)
            for enqueues in runners
        )
        return self._errors[-1] if reader_failed or no_thread_left else None

    def _lost_rows(self) -> collections.Counter[tf.Operation]:
        """How many rows the maps have begun and not finished, by their origins."""
        lost: collections.Counter[tf.Operation] = collections.Counter()
        for origin, count in self._executor.program.unfinished:
            lost[origin] += int(sessions.raw_callable(self._executor.session, [count])()[0])
        return lost
