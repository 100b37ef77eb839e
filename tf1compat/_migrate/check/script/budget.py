"""Keeps the check of a slow pipeline short, with fewer rows and smaller shuffle queues."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.consumers import dequeue_sizes
from tf1compat._graph import ops
from tf1compat._migrate.check.compare import Limits
from tf1compat._migrate.check.samples import take_sample
from tf1compat._migrate.check.script.sides import OnQueues, Part
from tf1compat._runtime.graph_state import GraphState
from tf1compat._tf.overrides import set_integer

# How long stock queues may take for a short run, and for a long one without and with an end.
_SHORT_SECONDS, _LONG_SECONDS, _SECONDS_TO_END = 1, 4, 15
_FEWEST = Limits(long=256, short=64)
_SMALLEST_POOL = 32
_TIMED_ROWS = 2000


def affordable(old: OnQueues) -> Limits:
    """The most rows that a run may read, by the speed of the stock queues."""
    with old.streams() as (elements, *_):
        rows, seconds = 0, 0.0
        next(elements, None)  # The first one has waited for the Session to start.
        start = time.monotonic()
        for element in elements:
            rows += len(take_sample([element], 0, old.info))
            seconds = time.monotonic() - start
            if seconds > _SHORT_SECONDS or rows > _TIMED_ROWS:
                break
        else:
            return Limits.usual(old.info)
    speed = rows / max(seconds, 1e-3)
    long = speed * (_SECONDS_TO_END if old.info.has_epochs else _LONG_SECONDS)
    return Limits(max(int(long), _FEWEST.long), max(int(speed * _SHORT_SECONDS), _FEWEST.short))


@contextlib.contextmanager
def smaller_pools(part: Part, most_rows: int) -> Iterator[None]:
    """Shrinks the script's shuffle queues, in proportion, to hold about so many rows in all."""
    queues = [op for op in part.operations if ops.kind(op) == "RandomShuffleQueue"]
    sizes = {op: (op.get_attr("capacity"), ops.held_back(op)) for op in queues}
    bounded = {op: size for op, size in sizes.items() if size[0] > 0}
    total = sum(capacity for capacity, _ in bounded.values())
    if total <= most_rows:
        yield
        return
    _resize({op: _scaled(op, most_rows / total) for op in bounded})
    try:
        yield
    finally:
        _resize(bounded)


def _scaled(queue: tf.Operation, factor: float) -> tuple[int, int]:
    """A smaller capacity and minimum, which leave room for a batch if the real ones did."""
    capacity, batch = queue.get_attr("capacity"), max(dequeue_sizes(queue), default=1)
    room = capacity - ops.held_back(queue)
    smaller = min(capacity, max(int(capacity * factor), 2 * batch, _SMALLEST_POOL))
    return smaller, max(smaller - max(room * smaller // capacity, min(room, batch)), 0)


def _resize(sizes: dict[tf.Operation, tuple[int, int]]) -> None:
    for queue, (capacity, minimum) in sizes.items():
        set_integer(queue, "capacity", capacity)
        set_integer(queue, "min_after_dequeue", minimum)
        GraphState.of(queue.graph).forget_compilations()
