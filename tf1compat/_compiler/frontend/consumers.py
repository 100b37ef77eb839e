"""The ops that take from queues and readers: how much they take, and which of them compete."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops


@dataclasses.dataclass(frozen=True)
class DequeueSize:
    """What a `dequeue_many` or a `dequeue_up_to` takes."""

    size: int
    partial: bool
    pad: bool


def dequeue_size(consumer: tf.Operation) -> DequeueSize | None:
    """What the op takes from its queue; None for one row, such as a reader's next file name."""
    size = constant_size(consumer) if ops.kind(consumer) in ops.DEQUEUES else None
    if size is None:
        return None
    queue = ops.queue_of(consumer)
    if not queue.get_attr("shapes"):
        raise Unsupported("unsupported-queue", "a queue without shapes cannot batch", consumer)
    is_partial, pads = (
        ops.kind(consumer) == "QueueDequeueUpTo",
        ops.kind(queue) == "PaddingFIFOQueue",
    )
    return DequeueSize(size, is_partial, pads)


def constant_size(consumer: tf.Operation) -> int | None:
    """How many rows or records the op asks for; None if it gives one, without an axis."""
    size = ops.size_of(consumer)
    if size is None:
        return None
    value = tf.get_static_value(size)
    if value is None or value <= 0:
        raise Unsupported("dynamic-size", f"the size of '{consumer.name}' is not fixed", consumer)
    return int(value)


def consumers_of(queue: tf.Operation) -> set[tf.Operation]:
    """The dequeue and read ops on the queue."""
    return {op for op in ops.users(queue) if ops.kind(op) in ops.DEQUEUES | ops.READS}


def dequeue_sizes(queue: tf.Operation) -> list[int]:
    """The constant sizes that the queue's dequeue ops ask for; 1 for a single row."""
    sizes = [ops.size_of(op) for op in consumers_of(queue) if ops.kind(op) in ops.DEQUEUES]
    values = [1 if size is None else tf.get_static_value(size) for size in sizes]
    return [int(value) for value in values if value is not None and value > 0]


def reads_names(reader: tf.Operation) -> bool:
    """Whether the reader makes one record of each name, and so has no position to share."""
    return ops.kind(reader) in ("WholeFileReader", "IdentityReader")


def contested(takers: Iterable[tf.Operation]) -> set[tf.Operation]:
    """The queues, record readers and counter variables that have several consumers.

    Args:
        takers: Each op, once for every consumer that runs it.
    """
    rivals = collections.defaultdict(list)
    for op in takers:
        resource = op.inputs[0].op
        if ops.kind(op) in ops.READS and (resource not in rivals or reads_names(resource)):
            rivals[ops.queue_of(op)].append(op)
        rivals[resource].append(op)
    for resource, competing in rivals.items():
        if ops.kind(resource) in ops.VARIABLES:
            continue
        # Rivals take whole elements from one iterator, so their elements have to be alike.
        measure = dequeue_size if ops.kind(resource) in ops.QUEUES else constant_size
        if len(competing) > 1 and len(set(map(measure, competing))) > 1:
            cause = f"several consumers take unlike amounts from '{ops.display_name(resource)}'"
            raise Unsupported("unlike-rivals", cause, competing[-1])
    return {resource for resource, competing in rivals.items() if len(competing) > 1}
