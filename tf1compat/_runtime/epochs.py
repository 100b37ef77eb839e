"""Keeps the script's epoch counters and the datasets in step, in both directions.

Scripts reset a counter by accident, when they run `local_variables_initializer` to reset their
metrics, and come to depend on the extra epochs. How many that gave in TF1 depends on how far ahead
the producer was. This module works that out for full queues, as behind a slow model.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Mapping

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend import consumers
from tf1compat._compiler.frontend.enqueues import Enqueue
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._compiler.frontend.producers import listed_names
from tf1compat._diagnostics.log import logger
from tf1compat._graph import ops
from tf1compat._graph.ops import capacity_of
from tf1compat._runtime.executor import Executor
from tf1compat._runtime.queue import Queue


class EpochCounters:
    """The producers of one pipeline, and the CountUpTo ops that limit them."""

    def __init__(
        self, planner: Planner, executor: Executor, outputs: Mapping[tf.Operation, Queue]
    ) -> None:
        self._planner, self._executor, self._outputs = planner, executor, outputs
        self._enqueues = list(
            dict.fromkeys(s for group in planner.enqueues.values() for s in group)
        )
        self._counted: dict[tf.Operation, int] = {}

    def update(self, variable: tf.Operation) -> Callable[[], None]:
        """Counts the script's variable up to the value that it would have in TF1.

        Returns:
            A function to call after the script has assigned to the variable.
        """
        users = [(s, op) for s in self._enqueues for op in s.sources if op.inputs[0].op is variable]
        if not (users and self._executor.has_started):
            return lambda: None
        enqueue, counter = users[0]
        attempts, total = self._attempts(enqueue, counter), self._executor.total_runs(counter)
        done = self._counted.get(counter, 0)
        self._counted[counter] = max(done, min(attempts, total))
        self._executor.count_up(counter, self._counted[counter] - done)
        before = self._executor.read_counter(counter)

        def follow_assignment() -> None:
            extra = before - self._executor.read_counter(counter)
            if extra and attempts <= total:  # A producer that has met its limit stays closed.
                logger.debug("'%s' was reset, which adds %d epochs", variable.name, extra)
                self._executor.set_total_runs(counter, total + extra)

        return follow_assignment

    def end_producers(self, queues: set[tf.Operation]) -> None:
        """Ends the producers of these queues after the epochs that TF1's would have begun."""
        for enqueue in self._enqueues if self._executor.has_started else ():
            counts = [op for op in enqueue.sources if ops.kind(op) in ops.COUNTERS]
            for count in counts if enqueue.sources else [enqueue.op]:
                if queues & {*enqueue.queues} and count in self._executor.program.counts:
                    total = min(self._attempts(enqueue, count), self._executor.total_runs(count))
                    self._executor.set_total_runs(count, total)

    def _attempts(self, enqueue: Enqueue, count: tf.Operation) -> int:
        """How often TF1 would have run the enqueue by now, or failing that, the dataset's count."""
        attempts = self._runs_to_fill(enqueue) if enqueue.many else None
        return self._executor.runs(count) if attempts is None else attempts

    def _runs_to_fill(self, enqueue: Enqueue, rows: int | None = None) -> int | None:
        """The runs that fill the enqueue's queue, and one more for each waiting thread."""
        queue = enqueue.queues[0]
        taken, rows = self._taken(queue), rows or self._rows_per_enqueue(enqueue)
        if taken is None or not rows or enqueue.selects:
            return None
        branches = len(self._planner.enqueues[queue])
        return (taken + capacity_of(queue)) // (rows * branches) + enqueue.threads

    def _rows_per_enqueue(self, enqueue: Enqueue) -> int | None:
        if not enqueue.many:
            return 1
        shape = enqueue.values[0].shape
        known = shape.as_list()[0] if shape.rank else None
        return known or len(listed_names(self._planner.queue(enqueue.queues[0])))

    def _taken(self, queue: tf.Operation) -> int | None:
        """How many rows would have left the queue."""
        if output := self._outputs.get(queue):
            return output.received - output.buffer.rows
        total = 0
        readers: dict[tf.Operation, list[int | None]] = {}
        for enqueue in self._enqueues:
            for op in {*enqueue.sources} & consumers.consumers_of(queue):
                if ops.kind(op) in ops.READS and not consumers.reads_names(op.inputs[0].op):
                    records = self._records_to_fill(enqueue, op)
                    readers.setdefault(op.inputs[0].op, []).append(records)
                elif (runs := self._runs_to_fill(enqueue)) is None:
                    return None
                else:
                    amount = consumers.dequeue_size(op)
                    total += runs * (amount.size if amount else 1)
        return total + sum(self._files_opened(*item) for item in readers.items())

    def _records_to_fill(self, enqueue: Enqueue, read: tf.Operation) -> int | None:
        """How many records the enqueue would have got from its read op."""
        size = consumers.constant_size(read)
        if size and enqueue.many:  # Chunks vary in length. Each record is taken to make one row.
            return self._runs_to_fill(enqueue, rows=1)
        runs = self._runs_to_fill(enqueue)
        return runs and runs * (size or 1)

    def _files_opened(self, reader: tf.Operation, shares: list[int | None]) -> int:
        """How many files TF1 would have opened for these records, or failing that, the dataset."""
        # Only one of the reader's ops has a stage in the dataset.
        files, records, starts = max(map(self._executor.file_starts, ops.users(reader)))
        if None in shares or not any(starts):
            return files
        return _files_for(sum(filter(None, shares)), files, records, starts)


def _files_for(wanted: int, files: int, records: int, starts: list[int]) -> int:
    """How many files hold the first `wanted` records. Unknown files count as average ones.

    Args:
        wanted: A number of records.
        files: How many files the dataset has opened, which may be more or fewer.
        records: How many records it has read.
        starts: How many it had read when it opened each of its latest files.
    """
    forgotten = files - len(starts)
    if wanted <= starts[0]:
        return math.ceil(forgotten * wanted / starts[0])
    average = starts[-1] / (files - 1)
    unread = max(wanted - max(records, starts[-1] + average), 0)
    return forgotten + bisect.bisect_left(starts, wanted) + math.ceil(unread / average)
