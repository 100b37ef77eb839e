"""`tf.contrib.framework`, from tf-slim and core TensorFlow, and the checks that neither has."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Package, moved

from tf1compat._tf import api_modules

__all__ = [
    "assert_scalar_int",
    "get_placeholders",
    "py_func",
    "reduce_sum_n",
    "remove_squeezable_dimensions",
    "with_same_shape",
    "with_shape",
]


def assert_scalar_int(tensor: Any, name: str | None = None) -> tf.Tensor:
    """Returns `tensor`, or raises ValueError unless it is one integer."""
    with tf.name_scope(name, "assert_scalar_int", [tensor]) as scope:
        tensor = tf.convert_to_tensor(tensor)
        if not tensor.dtype.is_integer:
            raise ValueError(f"expected an integer, and got {tensor}")
        return tf.assert_scalar(tensor, scope)


def get_placeholders(graph: tf.Graph) -> list[tf.Tensor]:
    """The graph's placeholders, in the order of their creation."""
    if not isinstance(graph, tf.Graph):
        raise TypeError(f"graph must be a tf.Graph, not {type(graph)}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def py_func(
    func: Callable[..., Any],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.py_func` with nested and keyword arguments, and nested results of known shapes.

    `output_types` and `output_shapes` may also be functions of the same arguments as `func`.
    """
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict | None):
        raise TypeError("args must be a list or a tuple, and kwargs a dictionary")
    inputs = args, kwargs or {}
    types, shapes = (
        spec(*inputs[0], **inputs[1]) if callable(spec) else spec
        for spec in (output_types, output_shapes)
    )

    def call(*flat: Any) -> list[Any]:
        values, keywords = tf.nest.pack_sequence_as(inputs, flat)
        result = func(*values, **keywords)
        return [] if types is None else api_modules.flatten_up_to(types, result)

    flat_types = [] if types is None else tf.nest.flatten(types)
    outputs = tf.py_func(call, tf.nest.flatten(inputs), flat_types, stateful, name)
    if types is None:
        return outputs
    if shapes is not None:
        for output, shape in zip(outputs, api_modules.flatten_up_to(types, shapes), strict=True):
            output.set_shape(shape)
    return tf.nest.pack_sequence_as(types, outputs)


def reduce_sum_n(tensors: Sequence[Any], name: str | None = None) -> tf.Tensor:
    """The sum of all elements of all the tensors."""
    if not tensors:
        raise ValueError("reduce_sum_n needs at least one tensor")
    with tf.name_scope(name, "reduce_sum_n", tensors) as scope:
        return tf.add_n([tf.reduce_sum(tensor) for tensor in tensors], scope)


def remove_squeezable_dimensions(
    predictions: Any, labels: Any, name: str | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Drops a last axis of size 1 from whichever of the two has one axis more."""
    labels, predictions = api_modules.remove_squeezable_dimensions(labels, predictions, name=name)
    return predictions, labels


def with_shape(expected_shape: Any, tensor: tf.Tensor) -> tf.Tensor:
    """`tensor`, checked against a shape: now as far as both are known, and else when it runs."""
    if isinstance(tensor, tf.SparseTensor):
        raise ValueError("with_shape takes no SparseTensor")
    if not tf.is_tensor(expected_shape):
        return tf.ensure_shape(tensor, expected_shape)
    if (known := tf.get_static_value(expected_shape)) is not None:
        return tf.ensure_shape(tensor, known.tolist())
    shape = tf.shape(tensor, out_type=expected_shape.dtype)
    with tf.control_dependencies([tf.assert_equal(tf.size(shape), tf.size(expected_shape))]):
        is_same = tf.assert_equal(shape, expected_shape)
    with tf.control_dependencies([is_same]):
        return tf.identity(tensor)


def with_same_shape(expected_tensor: tf.Tensor, tensor: tf.Tensor) -> tf.Tensor:
    """`tensor`, checked against the shape of another."""
    return with_shape(tf.shape(expected_tensor), tensor)


_NAME = "tensorflow.contrib.framework"
_ARG_SCOPE = "tf_slim.ops.arg_scope"
_OPS = [_ARG_SCOPE, "tf_slim.ops.variables", "tf_slim.ops.framework_ops"]
_CHECKPOINTS = "init_from_checkpoint list_variables load_checkpoint load_variable"
SHIMS = [
    Package(_NAME, _OPS, "tf_slim or core TensorFlow"),
    *(Alias(f"{_NAME}.{name}", f"{__name__}:{name}", "core TensorFlow") for name in __all__),
    Package(f"{_NAME}.python.ops", _OPS, "tf_slim"),
    # As an attribute, this name is the function; only an import reaches the module.
    Package(f"{_NAME}.python.ops.arg_scope", [_ARG_SCOPE], _ARG_SCOPE),
    Alias(f"{_NAME}.python.ops.ops", "tf_slim.ops.framework_ops"),
    Alias(f"{_NAME}.python.ops.variables", "tf_slim.ops.variables"),
    Alias(
        f"{_NAME}.python.framework.checkpoint_utils",
        "tensorflow.python.training.checkpoint_utils",
        "tf.train.load_checkpoint",
    ),
    Alias(f"{_NAME}.nest", "tensorflow.python.util.nest", "tf.nest"),
    *moved(_NAME, "tensorflow.compat.v1:train", _CHECKPOINTS),
]
