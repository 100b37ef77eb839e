"""The values of `size()` and of readers' counters, for queues and readers that are a dataset."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.frontend import consumers
from tf1compat._graph import ops
from tf1compat._graph.ops import capacity_of
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._runtime.queue import Queue
from tf1compat._runtime.state import State


def size(pipeline: Pipeline, queue: Queue) -> int:
    """What `size()` shows. An inner queue or a dataset's pool counts as full while rows flow."""
    capacity = capacity_of(queue.op)
    if queue.op not in pipeline.outputs:
        return capacity if queue.state is State.INNER else 0
    if queue.state is not State.SERVED:
        return queue.buffer.rows
    is_pooled = ops.kind(queue.op) == "RandomShuffleQueue" and queue.received
    if is_pooled and not pipeline.deliveries[queue.op].shuffles_in_buffer:
        return capacity
    return min(queue.buffer.rows, capacity)


def records_read(pipeline: Pipeline, reader: tf.Operation) -> int:
    """How many of an inner reader's records have reached the output queues."""
    return sum(
        queue.received * _records_per_row(pipeline.deliveries[op].plan.children[0], reader)
        for op, queue in pipeline.outputs.items()
    )


def files_read(pipeline: Pipeline, reader: tf.Operation) -> int:
    """How many files an inner reader has finished."""
    if consumers.reads_names(reader):
        return records_read(pipeline, reader)
    opened = sum(pipeline.executor.recent_inputs(op)[0] for op in ops.users(reader))
    return max(opened - (not all(map(pipeline.has_ended, pipeline.outputs))), 0)


def _records_per_row(rows: plan.Plan, reader: tf.Operation) -> int:
    """How many of the reader's records make one element of the stream, at least."""
    if ops.kind(rows.origin) in ops.READS:
        return int(rows.origin.inputs[0].op is reader)
    inner = max((_records_per_row(child, reader) for child in rows.children), default=0)
    return inner * rows.size if isinstance(rows, plan.Batch) else inner
