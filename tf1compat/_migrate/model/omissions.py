"""Finds what a model function built for training, and a layer made of it would not use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._migrate.model.tracing import Trace
from tf1compat._tf import graph_defs

_WRITES = ("Assign", "ResourceScatter")


def of_training(trace: Trace, weights: Iterable[str]) -> Iterator[str]:
    """A sentence for each kind of loss, update or trainable weight that takes no part in it."""
    roots = [*(tensor.op for tensor in trace.outputs + trace.losses), *trace.updates]
    used = set(ops.ancestors(roots))
    trainable = {variable.op for variable in trace.variables if variable.trainable}
    for key in trace.graph.get_all_collection_keys():
        unused = [x.op for x in trace.graph.get_collection(key) if _may_be_loss(x)]
        unused = [op for op in unused if op not in used]
        if not trainable.isdisjoint(ops.ancestors(unused)):
            yield (
                f"collection {key!r} takes no part in training. If it holds losses, wrap the "
                f"function, and call tf.losses.add_loss(tf.add_n(tf.get_collection({key!r})))."
            )
    if stale := _never_updated(trace, used):
        yield (
            f"the ops that update {_some(stale)} do not run. If they should in training, add them "
            "to the collection tf.GraphKeys.UPDATE_OPS."
        )
    made = {variable.op.name for variable in trace.variables}
    if absent := [name for name in weights if name not in made]:
        yield (
            f"training does not change {_some(absent)}, which only evaluation makes. If the "
            "function numbers its scopes by a counter, reset that in each call."
        )
    for step in trace.graph.get_collection(tf.compat.v1.GraphKeys.GLOBAL_STEP):
        if step.op in used and used.isdisjoint(_assignments(step.op)):
            yield (
                f"the model reads '{step.op.name}', which Keras does not advance. Wrap the "
                "function, and add the step's assign_add(1) to tf.GraphKeys.UPDATE_OPS."
            )
    for op in used:
        if op.type == "PlaceholderWithDefault" and op.outputs[0].shape.rank == 0:
            yield (
                f"placeholder '{op.name}' keeps its default in training too. If it should not, "
                "let the function take its value from a parameter `training`."
            )
    if trace.unreachable:
        yield (
            f"the losses and updates {_some(trace.unreachable)} take no part in training, because "
            "a Keras layer made them inside a cond or a loop. Call the layer outside."
        )


def of_evaluation(trace: Trace) -> Iterator[str]:
    """A sentence if a function with no known parameter for the mode behaves as in training."""
    found = [op for op in ops.ancestors(output.op for output in trace.outputs) if _trains(op)]
    updates = trace.graph.get_collection(tf.compat.v1.GraphKeys.UPDATE_OPS)
    found += [op for op in map(ops.as_op, updates) if "AssignMovingAvg" in op.name]
    for op in found[:1]:
        yield f"op '{op.name}' runs as in training even in evaluation. {_wrap('phase')}"


def of_parameters(names: Iterable[str]) -> Iterator[str]:
    """A sentence for each parameter that looks like the mode, and does not get it."""
    for name in names:
        yield f"parameter {name!r} keeps its default in both modes. {_wrap(name)}"


def _wrap(name: str) -> str:
    value = "not training" if "test" in name.lower() else "training"
    return (
        f"To pass the mode on, wrap the function, as in lambda x, training: net(x, {name}={value})."
    )


def _trains(op: tf.Operation) -> bool:
    is_dropout = ops.kind(op) in ops.RANDOM and "dropout" in op.name.lower()
    return is_dropout or (op.type.startswith("FusedBatchNorm") and op.get_attr("is_training"))


def _assignments(variable: tf.Operation) -> list[tf.Operation]:
    return [op for op in ops.users(variable) if op.type.startswith(_WRITES)]


def _may_be_loss(item: object) -> bool:
    return isinstance(item, tf.Tensor) and item.dtype.is_floating and item.shape.rank == 0


def _never_updated(trace: Trace, used: set[tf.Operation]) -> list[str]:
    """The variables that should follow the inputs or the weights, through ops that are unused."""
    initializers = set(ops.ancestors(variable.initializer for variable in trace.variables))
    library = trace.graph.as_graph_def().library
    bodies = {function.signature.name: function.node_def for function in library.function}

    def writes(op: tf.Operation) -> bool:
        called = graph_defs.functions_used([op.node_def], library) if bodies else ()
        types = [op.type, *(node.op for name in called for node in bodies[name])]
        return op not in initializers and any(kind.startswith(_WRITES) for kind in types)

    # What restores a variable, or loads it from an array, depends on neither.
    moving = {tensor.op for tensor in trace.inputs} | {v.op for v in trace.variables if v.trainable}
    statistics = [variable.op for variable in trace.variables if not variable.trainable]
    writers = {op.name: set(filter(writes, ops.users(op))) for op in statistics}
    return [
        name
        for name, found in writers.items()
        if found.isdisjoint(used) and not moving.isdisjoint(ops.ancestors(found))
    ]


def _some(names: Iterable[str]) -> str:
    first, *rest = names
    return f"'{first}'" + (f" and {len(rest)} more" if rest else "")
