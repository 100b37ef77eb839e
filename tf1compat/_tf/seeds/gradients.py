"""What TF 1.15 built for the gradient of each op."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds.arrays import filled
from tf1compat._tf.seeds.counter import Built, Extra, counter_of, current
from tf1compat._tf.seeds.rules import OPS, is_tensor, rule_for, static_value

Shape: TypeAlias = tf.TensorShape
RESHAPE = 2
# Making a dense tensor of a sparse gradient.
_DENSIFY = 5
_CAPTURES = frozenset({"Enter", "RefEnter", "RefSwitch", "Switch"})
# The gradients that had one size, whatever the shapes.
_FIXED = {
    "Atan2": 7,
    "Conv3D": 4,
    "DivNoNan": 12,
    "Elu": 1,
    "FloorMod": 10,
    "LeakyReluGrad": 4,
    "Max": 19,
    "Maximum": 13,
    "Min": 19,
    "Minimum": 13,
    "Prod": 49,
    "RealDiv": 12,
    "Relu6Grad": 4,
    "ReluGrad": 4,
    "Selu": 1,
    "Sign": 3,
    "Softplus": 2,
    "SparseSoftmaxCrossEntropyWithLogits": 4,
    "StridedSlice": 2,
}


def gate(count: int) -> int:
    """The ops with which an optimizer makes all gradients of one op wait for each other."""
    return 1 + count if current().is_gated and count > 1 else 0


def add_if_reached(value: Any, count: int) -> None:
    """Counts ops that were built only if the gradient is wanted for `value` or before it."""
    if is_tensor(value):
        owed, key = current().owed, value.op._id
        owed[key] = owed.get(key, 0) + count


def kept(shape: Shape, axes: Iterable[int]) -> Shape:
    """The shape after a reduction with `keepdims`."""
    if shape.rank is None:
        return shape
    summed = {axis % shape.rank for axis in axes}
    return Shape([1 if axis in summed else size for axis, size in enumerate(shape.as_list())])


def _unbroadcast(x: Shape, y: Shape) -> int:
    """The ops that sum the gradient of a binary op back to the shapes of its inputs."""
    if not (x.is_fully_defined() and y.is_fully_defined()):
        return 7
    shapes = tuple(x.as_list()), tuple(y.as_list())
    result = np.broadcast_shapes(*shapes)
    return 3 * current().is_first(("broadcast", shapes)) + 4 * sum(s != result for s in shapes)


def _of_addition(x: Shape, y: Shape) -> int:
    is_plain = x.is_fully_defined() and y.is_fully_defined() and x == y
    return 0 if is_plain else _unbroadcast(x, y)


def _of_difference(x: Shape, y: Shape) -> int:
    return 1 + _of_addition(x, y)


def of_product(x: Shape, y: Shape) -> int:
    """The gradient of a Mul."""
    return 2 + _of_addition(x, y)


def of_squared_difference(x: Shape, y: Shape) -> int:
    """The gradient of a SquaredDifference."""
    return 5 + _of_addition(x, y)


def _of_power(x: Shape, y: Shape) -> int:
    return 15 + (filled(x) if x.is_fully_defined() else 1) + _unbroadcast(x, y)


def of_sum(shape: Shape, axes: Iterable[int] | None) -> int:
    """The gradient of a Sum. `axes` is None if they are not constant."""
    if axes is None or shape.rank is None:
        return 16
    if list(axes) == list(range(shape.rank)):
        return 4
    if not shape.is_fully_defined():
        return 16
    return 4 + 17 * current().is_first(("sum", tuple(shape.as_list()), tuple(axes)))


def of_mean(shape: Shape, axes: Iterable[int] | None) -> int:
    """The gradient of a Mean."""
    return of_sum(shape, axes) + (2 if shape.is_fully_defined() and axes is not None else 11)


_BINARY = {
    "Add": _of_addition,
    "AddV2": _of_addition,
    "Mul": of_product,
    "Pow": _of_power,
    "SquaredDifference": of_squared_difference,
    "Sub": _of_difference,
}
_REDUCTIONS = {"Mean": of_mean, "Sum": of_sum}


def rule(op: tf.Operation, *grads: Any) -> Built | None:
    """The rule of every gradient function."""
    if _is_replaced(op):
        of_result = counter_of(op.graph).replaced[op._id]
        return Built(of_result() if of_result else 0)
    if "_gradient_op_type" in op.node_def.attr:
        return None
    is_sparse = isinstance(grads[0], tf.IndexedSlices)
    if op.type in _BINARY:
        # A sparse gradient had no known shape, and was made dense for each input.
        shapes = [Shape(None) if is_sparse else tensor.shape for tensor in op.inputs]
        return Built(_BINARY[op.type](*shapes) + 2 * _DENSIFY * is_sparse)
    count = _count(op)
    return None if count is None else Built(count + _DENSIFY * is_sparse)


def _count(op: tf.Operation) -> int | None:
    if op.type in _REDUCTIONS:
        axes = static_value(op.inputs[1])
        summed = None if axes is None else np.ravel(axes).tolist()
        return _REDUCTIONS[op.type](op.inputs[0].shape, summed)
    if op.type == "GatherV2":
        return 13 if static_value(op.inputs[2]) == 0 else 55
    if op.type == "FusedBatchNormV3" and op.get_attr("is_training"):
        # It gave five gradients, of which two were empty. Today three are gated.
        return 1 + gate(5) - gate(3)
    return _FIXED.get(op.type)


def _is_replaced(op: tf.Operation) -> bool:
    return op._id in counter_of(op.graph).replaced and op.type not in _CAPTURES


@rule_for(f"{OPS}.gradients_util:_GradientsHelper")
def _gradients(gate_gradients: Any) -> None:
    counter = current()
    counter.is_gated = bool(gate_gradients)
    counter.owed.clear()


@rule_for(f"{OPS}.gradients_util:_AggregatedGrads")
def _aggregation(op: tf.Operation) -> Built | Extra:
    """`tf.gradients` begins each op that it reaches by adding up the gradients of its outputs."""
    counter = current()
    counter.is_op_replaced = _is_replaced(op)
    is_inner = counter.is_op_replaced and counter_of(op.graph).replaced[op._id] is None
    return Built(0) if is_inner else Extra(counter.owed.pop(op._id, 0))


@rule_for(f"{OPS}.control_flow_ops:tuple")
def _gate() -> Built | None:
    return Built(0) if current().is_op_replaced else None


@rule_for(f"{OPS}.gradients_util:_UpdatePendingAndEnqueueReady")
def _end_of_op() -> None:
    current().is_op_replaced = False
