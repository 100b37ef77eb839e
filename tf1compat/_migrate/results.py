"""What the result of an input function means: the structure of a dataset's elements."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops


def as_structure(result: Any) -> Any:
    """The result as tuples and dicts of tensors, built in the default graph.

    A queue is dequeued, and any other object gives the attributes that hold its batch. A Python
    value becomes a constant, or None if no tensor can hold it.
    """
    if _is_queue(result):
        result = result.dequeue()
    if isinstance(result, Mapping):
        return {key: as_structure(item) for key, item in result.items()}
    if isinstance(result, list | tuple):
        items = map(as_structure, result)
        return type(result)(*items) if hasattr(result, "_fields") else tuple(items)
    if result is None or isinstance(result, tf.SparseTensor):
        return result
    if isinstance(result, tf.data.Dataset):
        raise TypeError("input_fn returns a dataset already; call it without to_dataset.")
    try:
        return tf.convert_to_tensor(result)
    except (TypeError, ValueError):
        if tf.is_tensor(result) or isinstance(result, tf.Operation):
            raise
    return _batch_attributes(result) or None


def is_constant(tensor: tf.Tensor | tf.SparseTensor) -> bool:
    """Whether a leaf of a structure is one fixed value, such as a count beside the batch."""
    return isinstance(tensor, tf.Tensor) and tensor.op.type == "Const"


def _is_queue(value: Any) -> bool:
    """Whether the value has a `dequeue` that needs no argument."""
    try:
        inspect.signature(value.dequeue).bind()
    except (AttributeError, TypeError):
        return False
    return not inspect.isclass(value)


def _batch_attributes(holder: Any) -> dict[str, Any]:
    """The attributes that come from the object's last queues.

    To fetch a row from before the batch as well would take that row away from the batch.
    """
    if inspect.ismodule(holder) or inspect.isclass(holder):
        return {}
    runners = tf.compat.v1.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS)
    inner = _queues_before([op for runner in runners for op in runner.enqueue_ops])
    last: dict[str, Any] = {}
    for name, value in _attributes(holder).items():
        leaves = tf.nest.flatten(value, expand_composites=True)
        if leaves and all(map(tf.is_symbolic_tensor, leaves)):
            roots = [leaf.op for leaf in leaves]
            queues = _queues_before(roots)
            is_fed = any(op.type == "Placeholder" for op in ops.ancestors(roots, _up_to_queues))
            if queues and not queues & inner and not is_fed:
                last[name] = as_structure(value)
    return last


def _attributes(holder: Any) -> dict[str, Any]:
    """An object's attributes. A property hides the private attribute that it returns."""
    stored = dict(getattr(holder, "__dict__", {}))
    for name, member in inspect.getmembers(type(holder)):
        if inspect.ismemberdescriptor(member) and not name.startswith("__"):
            stored[name] = getattr(holder, name, None)
        elif isinstance(member, property) and f"_{name}" in stored:
            stored[name] = stored.pop(f"_{name}")
    return stored


def _queues_before(roots: list[tf.Operation]) -> set[tf.Operation]:
    """The queues from which the ops take rows themselves."""
    return {ops.queue_of(op) for op in ops.ancestors(roots, _up_to_queues) if _is_consumer(op)}


def _up_to_queues(op: tf.Operation) -> Iterable[tf.Operation]:
    return () if _is_consumer(op) else ops.predecessors(op)


def _is_consumer(op: tf.Operation) -> bool:
    return ops.kind(op) in ops.CONSUMERS
