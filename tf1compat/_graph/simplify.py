"""Simplifies a function as the runner's Session did.

A Session simplifies each graph before running it: `x / 255` becomes `x * (1 / 255)`, and chains of
constants are merged. That changes last bits. It also drops results that only a control edge asks
for, with any error that they would raise. tf.data leaves its functions as they are, so the same
simplifier is applied to them here.
"""

from __future__ import annotations

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._graph.function import MOST_OPS, Function, specs_of
from tf1compat._tf import graphs

_ARITHMETIC = {"Add", "AddN", "Div", "Exp", "Log", "Mul", "Pow", "RealDiv", "Sub"}
# Folding copies every constant that it needs, several times.
_MOST_FOLDED_VALUES = 2**24
_SIMPLIFIERS = ("pruning", "constfold", "common_subgraph_elimination", "arithmetic", "dependency")


def simplify(function: Function) -> Function:
    """The simplified function, or the same one if that could make no difference."""
    if len(function.ops) > MOST_OPS or not any(map(_may_change, function.ops)):
        return function
    graph = function.outputs[0].graph
    with graph.as_default():
        results = [tf.identity(tensor, "tf1compat_output").op for tensor in function.outputs]
    kept = [*(tensor.op for tensor in function.inputs), *results]
    graph_def = graphs.simplify(graph, kept, _SIMPLIFIERS)
    with tf.Graph().as_default():
        kept = graphs.import_nodes(graph_def, {}, [op.name for op in kept])
    inputs = tuple(op.outputs[0] for op in kept[: len(function.inputs)])
    outputs = tuple(map(_unwrapped, kept[len(function.inputs) :]))
    simplified = Function(inputs, outputs)
    return simplified if specs_of(outputs) == function.specs else function


def is_rounded(op: tf.Operation) -> bool:
    """Whether the op is arithmetic that the simplifier may rearrange, changing last bits."""
    return ops.kind(op) in _ARITHMETIC and op.outputs[0].dtype.is_floating


def folded(tensor: tf.Tensor) -> np.ndarray | None:
    """The array that a Session would put in place of a tensor made from constants, if any."""
    source = Function((), (tensor,))
    sizes = [t.shape.num_elements() or 0 for op in source.ops for t in op.outputs]
    if max(sizes) > _MOST_FOLDED_VALUES:
        return None
    with tf.Graph().as_default() as graph:
        result = tf.identity(source.copy([])[0], "tf1compat_output").op
    nodes = {node.name: node for node in graphs.simplify(graph, [result], ["constfold"]).node}
    node = nodes[result.name]
    node = nodes.get(node.input[0], node) if node.op == "Identity" else node
    return tf.make_ndarray(node.attr["value"].tensor) if node.op == "Const" else None


def _may_change(op: tf.Operation) -> bool:
    return is_rounded(op) or any(c.outputs and c.type != "Identity" for c in op.control_inputs)


def _unwrapped(result: tf.Operation) -> tf.Tensor:
    is_bare = result.type == "Identity" and not result.control_inputs
    return result.inputs[0] if is_bare else result.outputs[0]
