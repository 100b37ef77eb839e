"""Pulls the chunks of one dataset, and holds an error back until the rows before it are out.

A stage that fails passes its error on at once and then ends (`backends.guards`). Later stages may
still hold good rows, in a half-filled batch or a shuffle pool, so pulling goes on to the end.

Without a Coordinator, a stage may survive errors. Only its end then shows whether one was fatal.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan
from tf1compat._compiler.plan import Plan
from tf1compat._diagnostics.log import logger
from tf1compat._runtime.buffer import Chunk
from tf1compat._runtime.executor import Executor, call_within
from tf1compat._runtime.thread_errors import ThreadErrors

# How long a pull may take after an error. Another thread's py_func may never return.
_DRAIN_SECONDS = 3.0
# Stages that work ahead may fail a few more times. Beyond this, the error is one that repeats.
_MOST_ERRORS = 1000
# No dataset holds more rows than this besides its pools, so any more were read after the error.
_MOST_HELD_ROWS = 2**17
_LARGEST_REUSED_BLOCK = 31 * 2**20


class Source:
    """The chunks for one queue. Only that queue's filling thread calls it.

    Args:
        executor: Runs the dataset.
        queue: The queue op.
        rows: The dataset's plan before any pass.
        thread_errors: The errors of all the executor's datasets.

    Attributes:
        has_ended: Whether the dataset has no more rows.
        error: The error that ends the input, as TensorFlow raised it.
    """

    def __init__(
        self, executor: Executor, queue: tf.Operation, rows: Plan, thread_errors: ThreadErrors
    ) -> None:
        self.executor, self._queue, self.rows = executor, queue, rows
        self._next: Callable[[], Chunk] | None = None
        self._errors, self._thread_errors = 0, thread_errors
        self._survives_errors = analysis.survives_errors(rows)
        self._may_block = analysis.may_block(rows)
        pools = [stage.capacity for stage in plan.walk(rows) if isinstance(stage, plan.Shuffle)]
        self._rows_left = _MOST_HELD_ROWS + sum(pools)
        self._is_first = True
        self.has_ended = False
        self.error: tf.errors.OpError | None = None

    @property
    def is_open(self) -> bool:
        """Whether the dataset has been started, and has not reached its end since."""
        return self._next is not None

    def open(self) -> None:
        """Starts the dataset, unless it raises an error instead."""
        with self._noting_errors():
            self._next = self.executor.open(self._queue)

    def pull(self) -> Chunk | None:
        """The next chunk of an open dataset, or None if it raised an error or ended instead."""
        assert self._next
        with self._noting_errors():
            chunk = self._drain(self._next) if self.error else self._next()
            if self._is_first:
                self._is_first = False
                _keep_memory_for(chunk)
            return chunk
        return None

    @contextlib.contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except tf.errors.OutOfRangeError:
            self._next = None
            if self._survives_errors:
                self.error = self.error or self._thread_errors.fatal_error(self.rows)
            self.has_ended = bool(self.error) or not self.executor.has_more_epochs()
            if not self.has_ended:
                self._thread_errors.clear()  # The restart resets the dataset's own counts.
        except (tf.errors.CancelledError, TimeoutError):
            self.has_ended = True
        except tf.errors.OpError as error:
            self._note(error)

    def _drain(self, pull: Callable[[], Chunk]) -> Chunk:
        chunk = call_within(_DRAIN_SECONDS, pull) if self._may_block else pull()
        self._rows_left -= len(chunk[0])
        self.has_ended = self._rows_left < 0
        return chunk

    def _note(self, error: tf.errors.OpError) -> None:
        self._errors += 1
        cannot_go_on = self._next is None or self.executor.program.uses_service
        self.has_ended = cannot_go_on or self._errors > _MOST_ERRORS
        self._thread_errors.add(error)
        if self._survives_errors and not self.has_ended:
            self._thread_errors.warn(error, self._queue)
        elif self.error is None:
            logger.debug("'%s' failed; delivering the rows before that", self._queue.name)
            self.error = error
            self.executor.end_joins(self._queue)


def _keep_memory_for(chunk: Chunk) -> None:
    """Has glibc's malloc reuse the memory of chunks like this one.

    It gives memory back to the system once twice the largest block that it has freed is unused. A
    chunk and its rows are just that much, so each chunk would pay for all of its pages anew.
    """
    np.empty(min(2 * sum(part.nbytes for part in chunk), _LARGEST_REUSED_BLOCK), np.uint8)
