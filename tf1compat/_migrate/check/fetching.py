"""Takes a pipeline's elements from a Session."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._graph import ops
from tf1compat._migrate.check.budget import resize
from tf1compat._migrate.check.determinism import PipelineGraph, PipelineInfo
from tf1compat._migrate.check.findings import CannotCheck, Stalled
from tf1compat._migrate.check.samples import Element, Sample, Sparse, take_sample

v1 = tf.compat.v1

# Wraps the elements of a run, given the run's name and how many rows it reads at most.
Watcher = Callable[[Iterator[Element], str, int], Iterator[Element]]

SECONDS_PER_BATCH = 600


def stock_engine() -> contextlib.AbstractContextManager[None]:
    """A block in which runners are TensorFlow's own, whether or not the layer is installed."""
    return _config.override(engine="queues", strict=False, service=None, cache=0)


def set_mixing(graph: PipelineGraph, rows: int | None) -> None:
    """Has each shuffle queue wait until it is full, or holds the rows that a run reads.

    With None, each is shrunk to one row instead, so that it passes rows on as they arrive.
    """
    for queue in graph.shuffle_queues:
        capacity, minimum = map(queue.get_attr, ("capacity", "min_after_dequeue"))
        resize(
            {queue: (1, 0) if rows is None else (capacity, max(minimum, min(capacity - 1, rows)))}
        )


def sample_queues(
    session: tf.compat.v1.Session,
    graph: PipelineGraph,
    tensors: Mapping[str, Any],
    elements: Iterator[Element],
    limit: int,
    info: PipelineInfo,
) -> Sample:
    """Starts the default graph's runners, and reads the elements that `fetch` makes of tensors."""
    sizes = [ops.build_on(queue, "QueueSize") for queue in graph.queues]
    with running(session):
        sample = take_sample(elements, limit, info)
        left = zip(graph.queues, session.run(sizes), strict=True) if sample.ended else ()
        dropped = sum(int(size) * graph.rows_per_item(queue) for queue, size in left)
        known = _left_over(session, tensors, info) if dropped and not info.ordered else None
    return dataclasses.replace(sample, dropped=dropped, left_over=known)


def _left_over(
    session: tf.compat.v1.Session, tensors: Mapping[str, Any], info: PipelineInfo
) -> Sample | None:
    """The rows that are too few for a batch, if the tensors come straight from their batcher.

    They are repeated to fill a batch, so that the ops behind the batcher can run.
    """
    roots = [tensor.op for tensor in tf.nest.flatten(tensors, expand_composites=True)]
    takers = [op for op in ops.ancestors(roots) if ops.kind(op) in ops.CONSUMERS]
    if [ops.kind(op) for op in takers] != ["QueueDequeueMany"]:
        return None
    batch, size = takers[0].outputs, tf.get_static_value(takers[0].inputs[1])
    if not size:
        return None
    options = v1.RunOptions(timeout_in_ms=1000)
    types = [tensor.dtype for tensor in batch]
    rest = ops.build_on(ops.queue_of(takers[0]), "QueueDequeueUpTo", n=size, component_types=types)
    try:
        rows = session.run(rest, options=options)
        filled = [np.take(part, range(size), axis=0, mode="wrap") for part in rows]
        element = session.run(tensors, dict(zip(batch, filled, strict=True)), options=options)
    except (tf.errors.OpError, ValueError):  # The handle of a sparse row serves only once.
        return None
    sample = take_sample([values_of(element)], size, info)
    return dataclasses.replace(sample, dropped=len(rows[0])) if len(sample) == size else None


@contextlib.contextmanager
def running(session: tf.compat.v1.Session) -> Iterator[None]:
    """Runs the default graph's runners during a block. Their errors become `CannotCheck`."""
    coordinator = tf.train.Coordinator()
    threads = v1.train.start_queue_runners(session, coordinator)
    try:
        try:
            yield
        finally:
            coordinator.request_stop()
            coordinator.join(threads, stop_grace_period_secs=5, ignore_live_threads=True)
    except tf.errors.DeadlineExceededError as error:
        raise Stalled("the old pipeline stalled on stock queues") from error
    except tf.errors.OpError as error:
        raise CannotCheck(f"the old pipeline raised {first_line(error)}") from error


def fetch(
    session: tf.compat.v1.Session,
    tensors: Mapping[str, Any],
    feeds: Mapping | None = None,
    patience: float = SECONDS_PER_BATCH,
) -> Iterator[Element]:
    """The values of the tensors, until the input ends. Each may take `patience` seconds."""
    options = v1.RunOptions(timeout_in_ms=int(1000 * patience))
    with contextlib.suppress(tf.errors.OutOfRangeError):
        while True:
            yield values_of(session.run(tensors, feeds, options=options))


def values_of(element: Mapping[str, Any]) -> Element:
    """Fetched values or eager tensors, as arrays."""

    def convert(value: Any) -> Any:
        if hasattr(value, "dense_shape"):
            shape = tuple(np.asarray(value.dense_shape).tolist())
            return Sparse(np.asarray(value.indices), np.asarray(value.values), shape)
        value = value.numpy() if hasattr(value, "numpy") else value
        return np.asarray(value, object if isinstance(value, bytes) else None)

    return {name: convert(value) for name, value in element.items()}


def first_line(error: tf.errors.OpError) -> str:
    """The error's cause, without the trace of the graph that TensorFlow puts around it."""
    lines = [line.strip() for line in error.message.splitlines()]
    markers = [index for index, line in enumerate(lines) if line.startswith("[[")]
    cause = lines[markers[0] - 1] if markers and markers[0] else " ".join(lines)
    return f"{type(error).__name__}: {cause.rpartition('}} ')[2]}"
