"""The private attributes that hold the name and the variable scope of a layer of `tf.layers`."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from .api_modules import UnsupportedTensorFlowError


def is_layer(value: object) -> bool:
    """Whether `value` is a layer with a variable scope, be its class tf-keras' or TensorFlow's."""
    if not getattr(value, "_is_legacy_layer", False):
        return False
    for name in "_base_name", "_name", "_scope":
        if not hasattr(value, name):
            raise UnsupportedTensorFlowError(f"tf.layers.Layer.{name}")
    return True


def base_name(layer: Any) -> str:
    """The layer's explicit name, or else its class's name in snake case."""
    return layer._base_name


def has_explicit_name(layer: Any) -> bool:
    """Whether the layer was given a name. A default name always has a number after the base."""
    return layer._name == layer._base_name


def rename(layer: Any, name: str) -> None:
    """Changes `layer.name`."""
    layer._name = name


def scope(layer: Any) -> tf.VariableScope | None:
    """The scope of the layer's variables. It is None until the first call, or `set_scope`."""
    return layer._scope


def has_scope(layer: Any) -> bool:
    """Whether the names of the layer's variables are decided."""
    return scope(layer) is not None


def set_scope(layer: Any, outer: tf.VariableScope, name: str, custom_getter: Any = None) -> None:
    """Puts the layer's variables in the scope `name` within `outer`."""
    with (
        tf.variable_scope(outer, auxiliary_name_scope=False),
        tf.variable_scope(name, custom_getter=custom_getter) as inner,
    ):
        layer._scope = inner
