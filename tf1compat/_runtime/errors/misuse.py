"""Points out mistakes in the use of queues that TensorFlow reports obscurely, or not at all."""

from __future__ import annotations

import collections
from collections.abc import Hashable, Iterable

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import add_note, warn_once
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._runtime.errors import files
from tf1compat._runtime.fetches import QueueUses

# A script may well look at each part of a batch once or twice, to print its shape.
_SPLIT_BATCHES = 3


class Misuse:
    """What one Session has shown of such mistakes. A race between threads costs at most a line."""

    def __init__(self) -> None:
        self._ends: dict[tf.Operation, str] = {}
        self._restarted: set[tf.Operation] = set()
        self._previous: dict[tf.Operation, QueueUses] = {}
        self._splits: collections.Counter[Hashable] = collections.Counter()

    def note_restart(self, queues: Iterable[tf.Operation], was_stopped: bool) -> None:
        """Notes that the runner of these queues is being started again, after it has ended."""
        self._restarted.update(queue for queue in queues if was_stopped or queue in self._ends)

    def explain_end(self, error: BaseException, queue: tf.Operation, was_stopped: bool) -> None:
        """Explains the error of a call that has found a queue closed, with no fault behind it."""
        subject = f"{location_of(queue)}: queue '{ops.display_name(queue)}'"
        if queue in self._restarted:
            warn_once(
                f"{subject} was closed when its runner ended, and starting the runner again does "
                "not reopen it. Use a new Session for each pass. [queue-restarted]"
            )
            return
        if queue not in self._ends:
            self._ends[queue] = _why_it_ended(queue)
        # Most scripts expect the error, so the line shows only in a traceback.
        if self._ends[queue] and not was_stopped:
            add_note(error, f"{subject} has no more rows. {self._ends[queue]} [input-ended]")

    def note_call(self, uses: QueueUses) -> None:
        """Notes a call that takes rows, and warns if calls keep fetching a row's parts apart."""
        if not (uses.parts or self._previous):
            return
        earlier = self._previous
        # Two calls count as a pair only if no other call takes from their queues in between.
        unrelated = {op: c for op, c in earlier.items() if c.queues.isdisjoint(uses.queues)}
        self._previous = unrelated | dict.fromkeys(uses.parts, uses)
        for op, parts in uses.parts.items():
            previous = earlier.get(op, uses)
            if parts & previous.parts[op] or (uses.has_model and previous.has_model):
                continue
            pair = op, previous.parts[op], parts
            self._splits[pair] += 1
            if self._splits[pair] == _SPLIT_BATCHES:
                warn_once(
                    f"{location_of(op)}: separate calls fetch the outputs of '{op.name}'. Each "
                    "call takes new rows, so their values do not belong together. Fetch them "
                    "in one Session.run. [split-fetch]"
                )
                return


def _why_it_ended(queue: tf.Operation) -> str:
    steps = ops.ancestors(ops.users(queue, ops.ENQUEUES), ops.suppliers)
    reads = [*steps, *ops.users(queue, ops.READS)]
    if cause := files.why_no_records(reads):
        return cause
    counters = [op for op in steps if op.type in ops.COUNTERS]
    ends = [f"after num_epochs={op.get_attr('limit')} ({location_of(op)})" for op in counters]
    iterators = [op for op in steps if op.type in ops.ITERATOR_READS]
    ends += [f"with its iterator ({location_of(op)})" for op in iterators]
    if not ends:
        return ""
    if any(op.type in ops.PYTHON for op in steps):
        ends.append("when a py_func raises StopIteration")
    return (
        f"Its input ends {' or '.join(dict.fromkeys(ends))}. "
        "Catch tf.errors.OutOfRangeError to end the loop there, or give it more epochs."
    )
