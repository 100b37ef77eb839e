"""Says what to write in place of a queue that Python feeds."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops


def remedy(graph: tf.Graph) -> str | None:
    """The `from_generator` code for the first queue that has placeholders and no runner, if any."""
    runners = graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS)
    run = set(ops.ancestors(ops.as_op(op) for runner in runners for op in runner.enqueue_ops))
    for enqueue in graph.get_operations():
        if ops.kind(enqueue) in ops.ENQUEUES and enqueue not in run:
            before = ops.ancestors([enqueue])
            if fed := [op.outputs[0] for op in before if ops.kind(op) == "Placeholder"]:
                return _remedy(enqueue, fed)
    return None


def _remedy(enqueue: tf.Operation, fed: list[tf.Tensor]) -> str:
    queue, shapes = ops.queue_of(enqueue), [tensor.shape for tensor in fed]
    is_direct = list(map(id, enqueue.inputs[1:])) == list(map(id, fed))
    if is_direct and ops.kind(enqueue) == "QueueEnqueue":
        shapes = list(map(tf.TensorShape, queue.get_attr("shapes"))) or shapes
    specs = [
        f"tf.TensorSpec({None if shape.rank is None else shape.as_list()}, tf.{tensor.dtype.name})"
        for tensor, shape in zip(fed, shapes, strict=True)
    ]
    signature = specs[0] if len(specs) == 1 else f"({', '.join(specs)})"
    names = ", ".join(f"'{tensor.op.name}'" for tensor in fed)
    steps = [f"dataset = tf.data.Dataset.from_generator(rows, output_signature={signature})"]
    if not is_direct:
        steps.append("dataset = dataset.map(...)  # The ops from there to the enqueue.")
    if ops.kind(enqueue) == "QueueEnqueueMany":
        steps.append("dataset = dataset.unbatch()")
    steps += _queue_steps(queue)
    return (
        "Turn the loop that feeds it into a generator, rows(), which yields the values for "
        f"{names} in place of running the enqueue. It needs no thread. Then write:\n"
        + "".join(f"    {step}\n" for step in steps)
        + "Ops after the dequeue go in dataset.map, and tf1compat.data has any later queues."
    )


def _queue_steps(queue: tf.Operation) -> list[str]:
    """What the queue and its first dequeue do to the rows."""
    steps = []
    if ops.kind(queue) == "RandomShuffleQueue":
        steps.append(f"dataset = dataset.shuffle({ops.capacity_of(queue)})")
    for dequeue in ops.users(queue, ops.DEQUEUES - {"QueueDequeue"})[:1]:
        method = "padded_batch" if ops.kind(queue) == "PaddingFIFOQueue" else "batch"
        size = tf.get_static_value(dequeue.inputs[1])
        is_whole = ops.kind(dequeue) == "QueueDequeueMany"
        arguments = f"{'size' if size is None else size}, drop_remainder={is_whole}"
        steps.append(f"dataset = dataset.{method}({arguments})")
    return steps
