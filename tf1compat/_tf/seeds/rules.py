"""The list of rules, and the terms in which they are written.

A rule says what TF 1.15 built for a call of one function. It names those of the function's
parameters that it needs, and is called before it. If it returns None, the ops count as they come.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds.counter import Built, Extra

Rule = Callable[..., Built | Extra | None]
_Rule = TypeVar("_Rule", bound=Rule)

# By "module:function" or "module:Class.method".
RULES: dict[str, Rule] = {}
OPS = "tensorflow.python.ops"


def rule_for(*functions: str) -> Callable[[_Rule], _Rule]:
    """Declares the rule of these functions."""

    def declare(rule: _Rule) -> _Rule:
        RULES.update(dict.fromkeys(functions, rule))
        return rule

    return declare


def is_tensor(value: Any) -> bool:
    """Whether the value is computed in the graph, as opposed to a number or an array."""
    return isinstance(value, tf.Tensor | tf.Variable)


def static_value(value: Any) -> Any:
    """As `tf.get_static_value`, which would also forbid the script to feed the tensor."""
    if not isinstance(value, tf.__internal__.SymbolicTensor):
        return tf.get_static_value(value)
    graph = value.graph
    unfeedable = graph._unfeedable_tensors
    graph._unfeedable_tensors = type(unfeedable)()
    try:
        return tf.get_static_value(value)
    finally:
        graph._unfeedable_tensors = unfeedable


def has_tensors(value: Any) -> bool:
    """Whether the value is a list or tuple with a tensor somewhere in it."""
    return isinstance(value, list | tuple) and any(is_tensor(v) or has_tensors(v) for v in value)


def shape_of(value: Any) -> tf.TensorShape:
    """The static shape that the value has as a tensor."""
    if is_tensor(value):
        return value.shape
    if has_tensors(value):
        return tf.TensorShape([len(value)]).concatenate(shape_of(value[0]))
    return tf.TensorShape(np.shape(value))


def inputs(*values: Any) -> int:
    """The ops that make these values the inputs of an op."""
    return sum(map(conversion, values)) + captures(*values)


def conversion(value: Any) -> int:
    """The ops that make a tensor of the value: a constant, the read of a variable, or a pack."""
    if has_tensors(value):
        return 1 + sum(map(conversion, value))
    if isinstance(value, tf.Variable):
        return int(hasattr(value, "handle"))
    return int(not isinstance(value, tf.__internal__.SymbolicTensor))


def captures(*values: Any) -> int:
    """The ops that bring tensors into a cond, a loop or a function: one for each, at first use."""
    graph = tf.compat.v1.get_default_graph()
    if graph._control_flow_context is None and not graph.building_function:
        return 0
    tensors = {id(tensor): tensor for tensor in _tensors_in(values)}
    return sum(_captures(tensor, graph) for tensor in tensors.values())


def _tensors_in(value: Any) -> list[tf.Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors_in(item)]
    if isinstance(value, tf.Variable):
        return [value.handle if hasattr(value, "handle") else value.value()]
    return [value] if isinstance(value, tf.__internal__.SymbolicTensor) else []


def _captures(tensor: tf.Tensor, graph: tf.Graph) -> int:
    count, context = 0, graph._control_flow_context
    if tensor.graph is not graph:
        captured = {id(outer): inner for outer, inner in graph.captures}
        count, tensor = int(id(tensor) not in captured), captured.get(id(tensor))
    while context is not None and (tensor is None or tensor.name not in context._values):
        count, context = count + 1, context.outer_context
    return count


def operator(left: Any, right: Any) -> int:
    """The ops of `left + right` or the like, without captures. Python computes it if it can."""
    return 1 + conversion(left) + conversion(right) if is_tensor(left) or is_tensor(right) else 0
