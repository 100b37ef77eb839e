"""Restores the shapes of table lookups, which are lost with the script's table."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import Function

# Each key of these tables is a scalar, and so is each value.
_SCALAR_TABLES = {"HashTable", "MutableHashTable"}


def with_lookup_shapes(function: Function, script: tf.Graph) -> Function:
    """The function, in which each lookup of scalars is known to have the shape of its keys."""
    if "LookupTableFind" not in function.kinds:
        return function
    tables = {
        placeholder
        for name, placeholder in function.captures.items()
        if ops.kind(script.get_tensor_by_name(name).op) in _SCALAR_TABLES
    }
    depths, checks = ops.nesting(function.ops), {}
    for op in function.ops:
        if op.type == "LookupTableFindV2" and op.inputs[0].op in tables and not depths[op]:
            keys, (values,) = op.inputs[1], op.outputs
            with op.graph.as_default():
                checks[values.name] = tf.ensure_shape(values, keys.shape, op.name + "/shape")
    try:
        checked = function.replacing(checks) if checks else function
    except ValueError:
        return function  # With the shapes known, a later op is sure to fail.
    names = {check.op.name for check in checks.values()}
    for op in checked.ops:
        if op.name in names:
            op.inputs[0].set_shape(op.outputs[0].shape)
    return checked
