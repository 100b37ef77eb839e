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
    is_partial = ops.kind(consumer) == "QueueDequeueUpTo"
    return DequeueSize(size, is_partial, pad=ops.kind(queue) == "PaddingFIFOQueue")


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
    return set(ops.users(queue, ops.CONSUMERS))


def dequeue_sizes(queue: tf.Operation) -> list[int]:
    """The constant sizes that the queue's dequeue ops ask for; 1 for a single row."""
    sizes = map(ops.size_of, ops.users(queue, ops.DEQUEUES))
    values = [1 if size is None else tf.get_static_value(size) for size in sizes]
    return [int(value) for value in values if value is not None and value > 0]


def reads_names(reader: tf.Operation) -> bool:
    """Whether the reader makes one record of each name, and so has no position to share."""
    return ops.kind(reader) in ("WholeFileReader", "IdentityReader")


def shared_resources(sources: Iterable[tf.Operation]) -> set[tf.Operation]:
    """The queues, record readers and counter variables that have several consumers.

    Args:
        sources: Each dequeue, read or CountUpTo op, once for every enqueue that runs it.
    """
    consumers = collections.defaultdict(list)
    for op in sources:
        resource = op.inputs[0].op
        if ops.kind(op) in ops.READS and (resource not in consumers or reads_names(resource)):
            consumers[ops.queue_of(op)].append(op)
        consumers[resource].append(op)
    shared = {resource: users for resource, users in consumers.items() if len(users) > 1}
    for resource, users in shared.items():
        # The consumers take whole elements from one iterator, so they must ask for the same size.
        measure = dequeue_size if ops.kind(resource) in ops.QUEUES else constant_size
        if ops.kind(resource) not in ops.VARIABLES and len(set(map(measure, users))) > 1:
            name = ops.display_name(resource)
            cause = f"several consumers take different numbers of rows from '{name}'"
            raise Unsupported("unlike-rivals", cause, users[-1])
    return set(shared)
