"""Lets a function in a new graph use tensors, queues and readers that were made before it.

Their ops are copied, and the function sees the copies. The earlier graph never changes, so each
call starts from the same state.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import mark_as_copy
from tf1compat._graph import ops
from tf1compat._migrate.reachable import Walk

v1 = tf.compat.v1

# What the ops need beside their inputs: runners, and the initialisers of variables and tables.
_COLLECTIONS = (
    v1.GraphKeys.QUEUE_RUNNERS,
    v1.GraphKeys.GLOBAL_VARIABLES,
    v1.GraphKeys.LOCAL_VARIABLES,
    v1.GraphKeys.TRAINABLE_VARIABLES,
    v1.GraphKeys.TABLE_INITIALIZERS,
)
_LOSSES = (v1.GraphKeys.REGULARIZATION_LOSSES, v1.GraphKeys.LOSSES)
_RESOURCES = ops.ALL_QUEUES | ops.VARIABLES | ops.TABLES

_finished: weakref.WeakSet[tf.Graph] = weakref.WeakSet()


@contextlib.contextmanager
def copied_into(
    graph: tf.Graph, function: Callable[..., Any], is_last: bool = True
) -> Iterator[None]:
    """A block in which the tensors of other graphs that `function` can reach are in `graph`.

    With `is_last`, what the block leaves in attributes is never copied into a later graph.
    """
    if is_last:
        _finished.add(graph)
    held = _leaves(function)
    # Code that has a Session of its own means to run those tensors there.
    left = {graph, *_finished, *(leaf.graph for leaf in held if isinstance(leaf, v1.Session))}
    roots: dict[tf.Graph, list[tf.Operation]] = {}
    for op in _ops_among(held):
        if op.graph not in left and not op.graph.building_function:
            roots.setdefault(op.graph, []).append(op)
    copies: dict[tf.Operation, tf.Operation] = {}

    def replace(leaf: Any) -> Any:
        if tf.is_symbolic_tensor(leaf) and leaf.op in copies:
            return copies[leaf.op].outputs[leaf.value_index]
        if isinstance(leaf, tf.Graph):
            return graph if leaf in roots else leaf
        return copies.get(leaf, leaf) if isinstance(leaf, tf.Operation) else leaf

    walk = Walk(replace)
    try:
        for source, wanted in roots.items():
            needed, items = _needed(source, wanted)
            copies |= _copy(needed, source, graph)
            for key, item in items:
                graph.add_to_collection(key, walk.visit(item))
        if roots:
            walk.visit(function)
        yield
    finally:
        walk.undo()


def _leaves(value: Any) -> list[Any]:
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    Walk(note).visit(value)
    return found


def _ops_among(leaves: Sequence[Any]) -> list[tf.Operation]:
    in_graphs = (x for x in leaves if tf.is_symbolic_tensor(x) or isinstance(x, tf.Operation))
    return list(map(ops.as_op, in_graphs))


def _needed(
    source: tf.Graph, roots: Sequence[tf.Operation]
) -> tuple[set[tf.Operation], list[tuple[str, Any]]]:
    """The ops that the roots depend on, and the items of collections that serve those."""
    needed, chosen = set(ops.ancestors(roots)), []
    waiting = [(key, item) for key in _COLLECTIONS for item in source.get_collection(key)]
    while serving := [entry for entry in waiting if _resource(entry[1]) in needed]:
        chosen += serving
        waiting = [entry for entry in waiting if _resource(entry[1]) not in needed]
        needed.update(ops.ancestors(_ops_among(_leaves(serving))))
    for key in _LOSSES:
        # A regulariser is only a stand-in for its tensor.
        tensors = [
            source.get_tensor_by_name(x.name) for x in source.get_collection(key) if tf.is_tensor(x)
        ]
        losses = [loss for loss in tensors if _is_of_weights(loss, needed)]
        chosen += [(key, loss) for loss in losses]
        needed.update(ops.ancestors(loss.op for loss in losses))
    return needed, chosen


def _is_of_weights(loss: tf.Tensor, needed: set[tf.Operation]) -> bool:
    """Whether a loss depends on nothing but needed variables, as their regulariser does."""
    starts = {op for op in ops.ancestors([loss.op]) if not op.inputs and op.type != "Const"}
    return bool(starts) and all(ops.kind(op) in ops.VARIABLES and op in needed for op in starts)


def _resource(item: Any) -> tf.Operation | None:
    """The queue that a runner fills, a variable's op, or the table that an op initialises."""
    if isinstance(item, v1.train.QueueRunner):
        return ops.origin(item.queue.queue_ref)
    before = ops.ancestors([item if isinstance(item, tf.Operation) else item.op])
    return next((op for op in before if ops.kind(op) in _RESOURCES), None)


def _copy(
    needed: set[tf.Operation], source: tf.Graph, graph: tf.Graph
) -> dict[tf.Operation, tf.Operation]:
    whole = source.as_graph_def(add_shapes=True)
    names = {op.name: op for op in needed}
    part = v1.GraphDef(library=whole.library, versions=whole.versions)
    part.node.extend(node for node in whole.node if node.name in names)
    for node in part.node:
        node.attr.pop("_class", None)  # It may name an op that is left out.
    # Ops keep their names where they can, because messages and checkpoints show them.
    scope = "import" if graph.version else ""
    with graph.as_default():
        copies = tf.graph_util.import_graph_def(part, return_elements=list(names), name=scope)
    for op, copy in zip(names.values(), copies, strict=True):
        mark_as_copy(copy, op)  # That also keeps the source's py_funcs alive.
    if graph.seed is None:
        graph.seed = source.seed
    return dict(zip(names.values(), copies, strict=True))
