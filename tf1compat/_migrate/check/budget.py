"""How many rows a check reads. A slow pipeline gets fewer, and smaller shuffle queues to match."""

from __future__ import annotations

import dataclasses
import inspect
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Protocol

import tensorflow.compat.v2 as tf

from tf1compat import data
from tf1compat._compiler.frontend.consumers import dequeue_sizes
from tf1compat._graph import ops
from tf1compat._migrate.check.determinism import PipelineInfo
from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.samples import Element, take_sample
from tf1compat._tf.overrides import set_integer

_ROWS_WITH_EPOCHS = 100_000
_ROWS_IF_ENDLESS = 4_000
_ROWS_PER_RESTART = 400
# How long stock queues may take for a short run, and for a long one without and with an end.
_SHORT_SECONDS, _LONG_SECONDS, _SECONDS_TO_END = 1, 4, 15
_FEWEST_SHORT, _FEWEST_LONG = 64, 256
_SMALLEST_POOL = 32
_TIMED_ROWS = 2000
_SHUFFLERS = ("parallel_read", "shuffle_batch", "shuffle_batch_join", "shuffle_queue")

# The capacity and the `min_after_dequeue` of each shuffle queue.
Sizes = Mapping[tf.Operation, tuple[int, int]]


@dataclasses.dataclass(frozen=True)
class Limits:
    """How many rows to read in each side's one long run, and in each of its short ones."""

    long: int
    short: int

    @classmethod
    def usual(cls, info: PipelineInfo, max_rows: int | None = None) -> Limits:
        """Limits that leave the shuffle queues room to show their effect."""
        rows = _ROWS_WITH_EPOCHS if info.has_epochs else _ROWS_IF_ENDLESS
        long = max_rows or max(rows, 4 * info.capacity)
        return cls(long, min(long, max(_ROWS_PER_RESTART, 2 * info.capacity)))


class Timeable(Protocol):
    """A pipeline on stock queues."""

    info: PipelineInfo

    def streams(self) -> AbstractContextManager[list[Iterator[Element]]]:
        """Starts it without its shuffles, and yields the elements of each of its consumers."""


class Budget:
    """The cost of checking a pipeline whose two sides come from the same code.

    Args:
        old: The pipeline, with its shuffle queues at their real size.
        max_rows: The user's limit. None chooses one by the speed of the stock queues.
    """

    def __init__(self, old: Timeable, max_rows: int | None) -> None:
        self._max_rows, self._capacity = max_rows, old.info.capacity
        self._most = Limits(max_rows, max_rows // 2) if max_rows else _affordable(old)
        self._smaller: dict[tuple[int, int], tuple[int, int]] = {}

    def shrink(self, operations: Iterable[tf.Operation]) -> Sizes:
        """Scales down the shuffle queues among the ops, if need be. Returns their former sizes."""
        most = self._most.short // 2
        if self._capacity <= most:
            return {}
        queues = [op for op in operations if ops.kind(op) == "RandomShuffleQueue"]
        sizes = {op: (op.get_attr("capacity"), ops.held_back(op)) for op in queues}
        bounded = {op: size for op, size in sizes.items() if size[0] > 0}
        smaller = {op: _scaled(op, most / self._capacity) for op in bounded}
        resize(smaller)
        self._smaller |= {bounded[op]: size for op, size in smaller.items()}
        return bounded

    @contextmanager
    def shrinking_pools(self) -> Iterator[None]:
        """A block in which `tf1compat.data` scales down the sizes that `shrink` has scaled down."""
        with ExitStack() as stack:
            for name in _SHUFFLERS if self._smaller else ():
                stack.callback(setattr, data, name, getattr(data, name))
                setattr(data, name, self._with_smaller_pool(getattr(data, name)))
            yield

    def _with_smaller_pool(self, shuffler: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            bound = inspect.signature(shuffler).bind(*args, **kwargs)
            bound.apply_defaults()
            given = bound.arguments
            size = int(given["capacity"]), int(given["min_after_dequeue"])
            given["capacity"], given["min_after_dequeue"] = self._smaller.get(size, size)
            return shuffler(*bound.args, **bound.kwargs)

        return call

    def limits(self, info: PipelineInfo) -> Limits:
        """The limits for the pipeline after `shrink`."""
        usual = Limits.usual(info, self._max_rows)
        long = min(usual.long, max(self._most.long, 4 * info.capacity))
        short = max(self._most.short, 2 * info.capacity)
        return usual if self._max_rows else Limits(long, min(usual.short, short, long))

    def notes(self, info: PipelineInfo) -> Iterator[Finding]:
        """Says so if the pipeline has been shrunk."""
        if info.capacity < self._capacity:
            detail = f"both sides shuffled {info.capacity} rows, and not {self._capacity}"
            advice = f"--max-rows {4 * self._capacity} keeps the real size"
            yield Finding("capacity", "unknown", f"{detail}; {advice}")


def resize(sizes: Sizes) -> None:
    """Gives shuffle queues these sizes in the Sessions that start from now on."""
    for queue, (capacity, minimum) in sizes.items():
        set_integer(queue, "capacity", capacity)
        set_integer(queue, "min_after_dequeue", minimum)


def _affordable(old: Timeable) -> Limits:
    with old.streams() as (elements, *_):
        next(elements, None)  # The first one has waited for the Session to start.
        rows, start = 0, time.monotonic()
        for element in elements:
            rows += len(take_sample([element], 0, old.info))
            seconds = time.monotonic() - start
            if seconds > _SHORT_SECONDS or rows > _TIMED_ROWS:
                break
        else:
            return Limits.usual(old.info)
    speed = rows / max(seconds, 1e-3)
    long = speed * (_SECONDS_TO_END if old.info.has_epochs else _LONG_SECONDS)
    return Limits(max(int(long), _FEWEST_LONG), max(int(speed * _SHORT_SECONDS), _FEWEST_SHORT))


def _scaled(queue: tf.Operation, factor: float) -> tuple[int, int]:
    """A smaller capacity and minimum, which leave room for a batch if the real ones did."""
    capacity, batch = queue.get_attr("capacity"), max(dequeue_sizes(queue), default=1)
    room = capacity - ops.held_back(queue)
    smaller = min(capacity, max(int(capacity * factor), 2 * batch, _SMALLEST_POOL))
    return smaller, max(smaller - max(room * smaller // capacity, min(room, batch)), 0)
