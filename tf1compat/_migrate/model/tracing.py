"""Calls a TF1 model function on placeholders, in a graph of its own."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import keras
import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._migrate import held_tensors
from tf1compat._migrate.model import custom_gradients, modes
from tf1compat._migrate.model.checkpoints import listing
from tf1compat._migrate.model.subgraph import Subgraph
from tf1compat._migrate.tf1_graph import tf1_graph
from tf1compat._tf.model_objects import ModelObjects, intercepted

v1 = tf.compat.v1


@dataclasses.dataclass(frozen=True)
class Trace:
    """What one call of a model function built.

    Attributes:
        inputs: A placeholder for each tensor among the arguments.
        result: What the function returned.
        outputs: The tensors in `result`.
        losses: The regularisers and the `losses` collection, unless an output includes them.
        updates: The update ops, in training.
        unreachable: The names of the losses and updates that lie inside a cond or a loop.
        variables: In the order in which they were made.
        constraints: By name, from the value of a variable that has one to its constrained value.
        gradients: The custom gradients, if the trace is for TF2.
    """

    graph: tf.Graph
    inputs: list[tf.Tensor]
    result: Any
    outputs: list[tf.Tensor]
    losses: list[tf.Tensor]
    updates: list[tf.Operation]
    unreachable: list[str]
    variables: list[tf.Variable]
    constraints: dict[str, Subgraph]
    gradients: dict[tf.Operation, custom_gradients.Gradient]

    def subgraph(self) -> Subgraph:
        """All that the outputs, the losses and the updates need. It must start at the inputs."""
        part = Subgraph(self.inputs, self.outputs + self.losses, self.updates, self.gradients)
        if unfed := part.unfed():
            title = "The model function makes input of its own. Let it take these as arguments:"
            raise ValueError(listing(title, unfed))
        return part

    @functools.cached_property
    def depends_on_inputs(self) -> list[bool]:
        """For each loss, whether it is more than a function of the weights."""
        inputs = {tensor.op for tensor in self.inputs}
        return [not inputs.isdisjoint(ops.ancestors([loss.op])) for loss in self.losses]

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
    build = functools.partial(_build, model_fn, (args, kwargs), training, for_tf2, seed)
    while True:
        try:
            return build()
        except RuntimeError as error:
            if "capture an EagerTensor" not in str(error):
                raise
            raise RuntimeError(
                "The model function uses a variable or table that was made in eager mode. Make its "
                "object inside the function, as in lambda x: Model()(x)."
            ) from error
        except (TypeError, ValueError) as error:
            remedies = _remedies(error, training, bool(modes.parameters(model_fn)))
            if not (untried := [name for name in remedies if name not in build.keywords]):
                raise
            build = functools.partial(build, **{untried[0]: True})


def _remedies(error: Exception, training: bool, has_modes: bool) -> list[str]:
    """The options of `_build` that may avoid this error."""
    if "must not be a Python bool" in str(error) and has_modes:
        return ["mode_is_tensor"]
    if "does not exist, or was not created" in str(error):
        return ["trains_first"] * (has_modes and not training) + ["creates_missing"]
    return []


class _ModelGraph(tf.Graph):
    """Gives TF2's variables two traits of TF1's, as they enter their collections."""

    def add_to_collection(self, name: str, value: Any) -> None:
        if name == v1.GraphKeys.REGULARIZATION_LOSSES:
            # TF2 builds a regulariser anew for each use, which hides that an output includes it.
            with self.control_dependencies(None):  # That leaves any cond or loop.
                value = tf.convert_to_tensor(value)
        elif isinstance(value, tf.Variable) and not isinstance(value, v1.Variable):
            value.initialized_value = functools.partial(v1.Variable.initialized_value, value)
        super().add_to_collection(name, value)


def _build(
    model_fn: Callable[..., Any],
    arguments: Any,
    training: bool,
    for_tf2: bool,
    seed: tuple[Any, Any],
    mode_is_tensor: bool = False,
    trains_first: bool = False,
    creates_missing: bool = False,
) -> Trace:
    """One attempt at `trace`.

    `mode_is_tensor` is for a function that passes its mode to `tf.cond`, `trains_first` for one
    whose evaluation reuses the variables of its training, and `creates_missing` for one that
    remembers an earlier call, as with `self.reuse = True`.
    """
    keys, objects = v1.GraphKeys, ModelObjects()
    with (
        tf1_graph(model_fn, _ModelGraph()) as graph,
        held_tensors.copied_into(graph, model_fn),
        objects.watching(training),
        intercepted(keras.Layer, _call_keras_3),
    ):
        if seed[0] is not None:
            graph.seed = hash(seed) % 2**31
        if for_tf2:
            v1.enable_control_flow_v2()
            v1.get_variable_scope().set_use_resource(True)
        if creates_missing:
            v1.get_variable_scope().set_custom_getter(_reuse_or_create)
        leaves = [_placeholder(leaf) for leaf in flatten(arguments)]
        args, kwargs = tf.nest.pack_sequence_as(arguments, leaves, expand_composites=True)
        if trains_first and not creates_missing:
            modes.call(model_fn, args, kwargs, True)
            graph.clear_collection(keys.LOSSES)
        mode = tf.constant(training, name="tf1compat_mode") if mode_is_tensor else training
        result = tf.nest.map_structure(_value, modes.call(model_fn, args, kwargs, mode))
        losses = _collected(graph, keys.REGULARIZATION_LOSSES, keys.LOSSES)
        losses = list(map(tf.convert_to_tensor, losses))
        updates = list(map(_op, _collected(graph, *_update_keys(graph)))) if training else []
        keras_losses = objects.losses()
        keras_updates = list(map(_op, objects.updates(training)))
        variables = _collected(
            graph, keys.GLOBAL_VARIABLES, keys.TRAINABLE_VARIABLES, keys.LOCAL_VARIABLES
        )
        constraints = {v.op.name: _constraint(v) for v in variables if v.constraint}
        gradients = custom_gradients.built_in(graph) if for_tf2 else {}
    outputs = tensors_in(result)
    if not outputs:
        raise TypeError(f"The model function must return its output tensors, not {result!r}.")
    if any(output.graph is not graph for output in outputs):
        raise ValueError("The model function must build its tensors in the default graph.")
    inputs = tensors_in(leaves)
    included = set(ops.ancestors(tensor.op for tensor in outputs))
    losses = [loss for loss in losses if loss.op not in included]
    included |= set(ops.ancestors(loss.op for loss in losses))
    keras_ops = [*(loss.op for loss in keras_losses), *keras_updates]
    usable = {op for op in keras_ops if op.graph is graph and _starts_at(inputs, op)} - included
    return Trace(
        graph,
        inputs,
        result,
        outputs,
        losses + [loss for loss in keras_losses if loss.op in usable],
        list(dict.fromkeys(updates + [op for op in keras_updates if op in usable])),
        [op.name for op in keras_ops if op.graph is not graph],
        variables,
        constraints,
        gradients,
    )


def _starts_at(inputs: Sequence[tf.Tensor], op: tf.Operation) -> bool:
    """False for what a Keras model built on its own `Input`, before it was called on ours."""
    own = {tensor.op for tensor in inputs}
    return all(other in own for other in ops.ancestors([op]) if other.type == "Placeholder")


def _reuse_or_create(getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return getter(*args, **kwargs | {"reuse": kwargs.get("reuse") and v1.AUTO_REUSE})


def _call_keras_3(stock: Callable[..., Any], layer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Such a layer would have other variables in each graph, and no updates or losses."""
    result = stock(layer, *args, **kwargs)
    if layer.variables or layer.losses:
        raise NotImplementedError(
            f"The model function calls {layer.name!r}, a layer of Keras 3, which cannot keep its "
            "state in a TF1 graph. Use tf.keras.layers there, or call it outside the function."
        )
    return result


def _update_keys(graph: tf.Graph) -> list[str]:
    """Many models keep a collection of their own, such as "resnet_update_ops"."""
    return [key for key in graph.get_all_collection_keys() if "update_ops" in key.lower()]


def _constraint(variable: tf.Variable) -> Subgraph:
    value = _placeholder(tf.TensorSpec(variable.shape, variable.dtype.base_dtype))
    return Subgraph([value], [variable.constraint(value)])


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
