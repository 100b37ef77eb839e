"""The variables, tables and iterators that a pipeline reads, as the script has initialised them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._tf import sessions
from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat._tf.protocols import Session

# The ops that the script has initialised its iterators with, each with the feeds of that call.
IteratorStarts = Mapping[tf.Operation, Mapping[str, Any]]

_NOT_INITIALISED = tf.errors.AbortedError, tf.errors.FailedPreconditionError


class SavedState:
    """Copies state from the script's Session to others. What is uninitialised there stays so.

    Args:
        session: The script's Session.
        roots: The ops that the other Sessions are going to run.
        starts: How the script has initialised its iterators. One that reads a generator cannot be
            copied, so every iterator is initialised again, in the same way.

    Attributes:
        initializers: The script's ops that `restore` runs.
    """

    def __init__(
        self, session: Session, roots: Sequence[tf.Operation], starts: IteratorStarts
    ) -> None:
        used = set(ops.ancestors(roots))
        latest = {ops.origin(op.inputs[1]): op for op in starts}
        self.initializers = [op for iterator, op in latest.items() if iterator in used]
        needed = ops.ancestors([*roots, *self.initializers])
        names = {tensor.name for op in needed for tensor in op.outputs}
        fed = [item for op in self.initializers for item in starts[op].items()]
        self._feeds = {name: value for name, value in fed if name in names}
        self._values = _read(session, needed)

    def restore(self, session: Session) -> None:
        """Initialises a Session of the script's graph, or of a copy with the same names."""
        graph = session.graph
        writes: list[tf.Operation] = []
        feeds: dict[tf.Tensor, Any] = {}
        with hidden_ops(graph).building():
            for original, values in self._values.items():
                op = graph.get_operation_by_name(original.name)
                holders = [tf.compat.v1.placeholder(dtype) for dtype in _dtypes(op)]
                writes.append(_write(op, holders))
                feeds |= dict(zip(holders, values, strict=True))
        _run(session, writes, feeds)
        initializers = [graph.get_operation_by_name(op.name) for op in self.initializers]
        fed = {graph.get_tensor_by_name(name): value for name, value in self._feeds.items()}
        _run(session, initializers, fed)


def _run(session: Session, targets: Sequence[tf.Operation], feeds: Mapping[tf.Tensor, Any]) -> None:
    if targets:
        arrays = [_as_array(value) for value in feeds.values()]
        sessions.raw_callable(session, (), targets, list(feeds))(*arrays)


def _as_array(value: Any) -> np.ndarray:
    return np.asarray(value, object if isinstance(value, bytes) else None)


def _read(session: Session, candidates: Iterable[tf.Operation]) -> dict[tf.Operation, list[Any]]:
    with hidden_ops(session.graph).building():
        holders = [op for op in candidates if ops.kind(op) in ops.VARIABLES | ops.TABLES]
        contents = {op: _contents(op) for op in holders}
    values = {}
    for op, tensors in contents.items():
        with contextlib.suppress(*_NOT_INITIALISED):
            values[op] = sessions.raw_callable(session, tensors)()
    return values


def _dtypes(op: tf.Operation) -> list[tf.DType]:
    is_table = ops.kind(op) in ops.TABLES
    return list(map(op.get_attr, ("key_dtype", "value_dtype") if is_table else ("dtype",)))


def _contents(op: tf.Operation) -> list[tf.Tensor]:
    """A variable's value, or a table's keys and values."""
    handle, dtypes = op.outputs[0], _dtypes(op)
    if ops.kind(op) in ops.TABLES:
        export = _table_op("LookupTableExport", handle)
        return list(export(table_handle=handle, Tkeys=dtypes[0], Tvalues=dtypes[1]))
    if handle.dtype == tf.resource:
        return [tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtypes[0])]
    return [handle]


def _write(op: tf.Operation, contents: Sequence[tf.Tensor]) -> tf.Operation:
    handle = op.outputs[0]
    if ops.kind(op) in ops.TABLES:
        keys, values = contents
        return _table_op("LookupTableImport", handle)(table_handle=handle, keys=keys, values=values)
    if handle.dtype == tf.resource:
        return tf.raw_ops.AssignVariableOp(resource=handle, value=contents[0])
    return tf.raw_ops.Assign(ref=handle, value=contents[0], validate_shape=False).op


def _table_op(kind: str, handle: tf.Tensor) -> Any:
    return getattr(tf.raw_ops, kind + ("V2" if handle.dtype == tf.resource else ""))
