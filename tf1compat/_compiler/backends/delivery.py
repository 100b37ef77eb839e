"""Shapes a queue's rows into the chunks that a Session pulls."""

from __future__ import annotations

import dataclasses
import math

import tensorflow.compat.v2 as tf

from tf1compat._compiler import analysis, plan, shapes
from tf1compat._compiler.frontend.consumers import dequeue_sizes
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._graph.ops import capacity_of
from tf1compat.data._grouping import SMALLEST_CHUNK
from tf1compat.data._shuffling import grows


@dataclasses.dataclass(frozen=True)
class Delivery:
    """A plan whose elements are chunks of a queue's rows.

    Attributes:
        read_ahead: How many rows to pull before the script asks for any.
        padded: The components whose rows are padded to one shape. After the queue's components, a
            chunk holds each row's true shape for each of these.
        shuffles_in_buffer: Whether the queue's own shuffle is left to the buffer after the plan.
        mixes_in_buffer: Whether the buffer may change the order, because it is random anyway.
        stays_local: Why the tf.data service does not run the plan, if one was asked for.
    """

    plan: plan.Plan
    read_ahead: int = 0
    padded: tuple[int, ...] = ()
    shuffles_in_buffer: bool = False
    mixes_in_buffer: bool = False
    stays_local: str | None = None


def row_by_row(queue: tf.Operation, rows: plan.Plan) -> Delivery:
    """Chunks of one row, for a consumer that must not take more than it was asked for."""
    return Delivery(_chunks(queue, rows, 1))


def batch_by_batch(queue: tf.Operation, rows: plan.Plan, is_inspected: bool) -> Delivery:
    """Chunks of the smallest size that the script dequeues. A last, short chunk is kept.

    Args:
        queue: An output queue.
        rows: Its rows.
        is_inspected: Whether the script has ops that measure or close the queue.
    """
    size = min(dequeue_sizes(queue), default=1)
    read_ahead = capacity_of(queue) + 1  # TF1's runner also held the row that it could not enqueue.
    if isinstance(rows, plan.Shuffle) and rows.origin is queue:
        if is_inspected or analysis.has_opaque_ops(rows) or analysis.has_shared(rows):
            # The script can tell when the pool fills. A py_func may have no row to spare.
            if analysis.has_opaque_ops(rows) and rows.minimum % size:
                common = math.gcd(size, rows.minimum)
                size = common if common >= SMALLEST_CHUNK else 1
            size = size if shapes.are_static(rows.specs) else 1
            return Delivery(_chunks(queue, rows.input, size), read_ahead, shuffles_in_buffer=True)
        if analysis.is_read_ahead_visible(rows):
            read_ahead = 1
        elif shapes.are_static(rows.specs) and not rows.seeds and grows(rows.sizes):
            return Delivery(_chunks(queue, rows, size), read_ahead, mixes_in_buffer=True)
    if size == 1 or shapes.are_static(rows.specs):
        return Delivery(_chunks(queue, rows, size), read_ahead)
    if ops.kind(queue) != "PaddingFIFOQueue":
        return Delivery(_chunks(queue, rows, 1), read_ahead)
    padded = tuple(i for i, spec in enumerate(rows.specs) if not spec.shape.is_fully_defined())
    if not isinstance(rows, plan.Map):
        rows = plan.Map(queue, rows, Function.trace(lambda *row: row, rows.specs))
    outputs = rows.function.outputs
    with outputs[0].graph.as_default():
        measured = outputs + tuple(tf.shape(outputs[index]) for index in padded)
    rows = dataclasses.replace(rows, function=dataclasses.replace(rows.function, outputs=measured))
    return Delivery(_chunks(queue, rows, size, pad=True), read_ahead, padded)


def _chunks(queue: tf.Operation, rows: plan.Plan, size: int, pad: bool = False) -> plan.Batch:
    return plan.Batch(queue, rows, size, partial=True, pad=pad, least=size)
