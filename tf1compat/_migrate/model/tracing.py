"""Calls a TF1 model function on placeholders, in a graph of its own."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._migrate.model.checkpoints import listing
from tf1compat._migrate.model.subgraph import Subgraph
from tf1compat._migrate.tf1_graph import tf1_graph

v1 = tf.compat.v1

_TRAINING_PARAMETERS = ("is_training", "training")


@dataclasses.dataclass(frozen=True)
class Trace:
    """What one call of a model function built.

    Attributes:
        inputs: A placeholder for each tensor among the arguments.
        result: What the function returned.
        outputs: The tensors in `result`.
        losses: The regularisers and the `losses` collection, unless an output includes them.
        updates: The update ops, in training.
        variables: In the order in which they were made.
    """

    graph: tf.Graph
    inputs: list[tf.Tensor]
    result: Any
    outputs: list[tf.Tensor]
    losses: list[tf.Tensor]
    updates: list[tf.Operation]
    variables: list[tf.Variable]

    def subgraph(self) -> Subgraph:
        """All that the outputs, the losses and the updates need. It must start at the inputs."""
        part = Subgraph(self.inputs, self.outputs + self.losses, self.updates)
        if unfed := part.unfed():
            title = "The model function makes input of its own. Let it take these as arguments:"
            raise ValueError(listing(title, unfed))
        return part

    def stored_variables(self) -> list[tf.Variable]:
        """The variables that a checkpoint holds."""
        local = set(map(id, self.graph.get_collection(v1.GraphKeys.LOCAL_VARIABLES)))
        return [variable for variable in self.variables if id(variable) not in local]

    def result_with(self, outputs: Iterable[Any]) -> Any:
        """`result`, with these values in place of its tensors."""
        remaining = iter(outputs)
        leaves = [next(remaining) if tf.is_tensor(x) else x for x in flatten(self.result)]
        return tf.nest.pack_sequence_as(self.result, leaves, expand_composites=True)


def trace(
    model_fn: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    training: bool,
    for_tf2: bool,
) -> Trace:
    """Builds the model once.

    Args:
        model_fn: The model function.
        args: Its arguments, with a `tf.TypeSpec` for each tensor.
        kwargs: Its keyword arguments, likewise.
        training: Goes to the function's training parameter, and selects the update ops.
        for_tf2: Whether to build the resource variables and functional loops that TF2 can train.
    """
    seed = v1.get_seed(None)
    with tf1_graph(model_fn) as graph:
        if seed[0] is not None:
            graph.seed = hash(seed) % 2**31
        if for_tf2:
            v1.enable_control_flow_v2()
            v1.get_variable_scope().set_use_resource(True)
        leaves = [_placeholder(leaf) for leaf in flatten((args, kwargs))]
        args, kwargs = tf.nest.pack_sequence_as((args, kwargs), leaves, expand_composites=True)
        mode = dict.fromkeys(training_parameters(model_fn), training)
        result = tf.nest.map_structure(_value, model_fn(*args, **mode, **kwargs))
    outputs = tensors_in(result)
    if not outputs:
        raise TypeError(f"The model function must return its output tensors, not {result!r}.")
    if any(output.graph is not graph for output in outputs):
        raise ValueError("The model function must build its tensors in the default graph.")
    keys, included = v1.GraphKeys, set(ops.ancestors(output.op for output in outputs))
    losses = _collected(graph, keys.REGULARIZATION_LOSSES, keys.LOSSES)
    return Trace(
        graph,
        tensors_in(leaves),
        result,
        outputs,
        [loss for loss in losses if loss.op not in included],
        [_op(update) for update in _collected(graph, keys.UPDATE_OPS) if training],
        _collected(graph, keys.GLOBAL_VARIABLES, keys.TRAINABLE_VARIABLES, keys.LOCAL_VARIABLES),
    )


def training_parameters(model_fn: Callable[..., Any]) -> list[str]:
    """The function's parameters for the mode, apart from one that `functools.partial` has set."""
    fixed = model_fn.keywords if isinstance(model_fn, functools.partial) else {}
    parameters = inspect.signature(model_fn).parameters
    return [name for name in _TRAINING_PARAMETERS if name in parameters and name not in fixed]


def require_eager(name: str) -> None:
    """Refuses a process in which the layer, or the script, has switched TF2 off."""
    if not v1.executing_eagerly_outside_functions():
        raise RuntimeError(
            f"{name} needs TensorFlow 2's eager mode. Start the program with python, not with "
            "`tf1compat run`, and call it outside any tf.Graph."
        )


def flatten(structure: Any) -> list[Any]:
    """The leaves of a structure, with a sparse tensor as its three parts."""
    return tf.nest.flatten(structure, expand_composites=True)


def tensors_in(structure: Any) -> list[tf.Tensor]:
    """The leaves that are tensors."""
    return list(filter(tf.is_tensor, flatten(structure)))


def _placeholder(leaf: Any) -> Any:
    if not isinstance(leaf, tf.TensorSpec):
        return leaf
    # A usual name, such as "input", would make the function's own variable of that name "input_1".
    return v1.placeholder(leaf.dtype, leaf.shape, name="tf1compat_argument")


def _value(leaf: Any) -> Any:
    return tf.convert_to_tensor(leaf) if isinstance(leaf, tf.Variable) else leaf


def _op(update: Any) -> tf.Operation:
    return update if isinstance(update, tf.Operation) else update.op


def _collected(graph: tf.Graph, *keys: str) -> list[Any]:
    return list({id(item): item for key in keys for item in graph.get_collection(key)}.values())
