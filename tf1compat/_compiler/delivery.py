"""Shapes a queue's rows into the chunks that a Session pulls."""

from __future__ import annotations

import dataclasses

import tensorflow.compat.v2 as tf

from tf1compat._compiler import ops, plan, shapes
from tf1compat._compiler.function import Function
from tf1compat._compiler.takers import dequeue_sizes


@dataclasses.dataclass(frozen=True)
class Delivery:
    """A plan whose elements are chunks of a queue's rows.

    Attributes:
        padded: The components whose rows are padded to one shape. After the queue's components, a
            chunk holds each row's true shape for each of these.
    """

    plan: plan.Plan
    padded: tuple[int, ...] = ()


def row_by_row(queue: tf.Operation, rows: plan.Plan) -> Delivery:
    """Chunks of one row, for a consumer that must not take more than it was asked for."""
    return Delivery(plan.Batch(queue, rows, 1, partial=True))


def batch_by_batch(queue: tf.Operation, rows: plan.Plan) -> Delivery:
    """Chunks of the smallest size that the script dequeues. A last, short chunk is kept."""
    size = min(dequeue_sizes(queue), default=1)
    if size == 1 or shapes.are_static(rows.specs):
        return Delivery(plan.Batch(queue, rows, size, partial=True))
    if ops.kind(queue) != "PaddingFIFOQueue":
        return row_by_row(queue, rows)
    padded = tuple(i for i, spec in enumerate(rows.specs) if not spec.shape.is_fully_defined())
    if not isinstance(rows, plan.Map):
        rows = plan.Map(queue, rows, Function.trace(lambda *row: row, rows.specs))
    outputs = rows.function.outputs
    with outputs[0].graph.as_default():
        measured = outputs + tuple(tf.shape(outputs[index]) for index in padded)
    rows = dataclasses.replace(rows, function=dataclasses.replace(rows.function, outputs=measured))
    return Delivery(plan.Batch(queue, rows, size, partial=True, pad=True), padded)
