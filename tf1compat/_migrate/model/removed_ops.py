"""Replaces ops that a Session still runs in the oldest graphs, and that a function refuses."""

from __future__ import annotations

from typing import TypeAlias

import tensorflow.compat.v2 as tf

NodeDef: TypeAlias = tf.compat.v1.NodeDef


def replaced(node: NodeDef) -> list[NodeDef]:
    """The nodes that take the place of any node."""
    if node.op != "BatchNormWithGlobalNormalization":  # Inception's graph of 2015 has it.
        return [node]
    value, mean, variance, beta, gamma, *waits = node.input
    epsilon = NodeDef(name=f"{node.name}/tf1compat_epsilon", op="Const", input=waits)
    epsilon.attr["dtype"].type = dtype = node.attr["T"].type
    number = tf.make_tensor_proto(node.attr["variance_epsilon"].f, dtype)
    epsilon.attr["value"].tensor.CopyFrom(number)
    nodes = [epsilon]

    def add(op_type: str, *inputs: str, name: str = "") -> str:
        name = name or f"{node.name}/tf1compat_{len(nodes)}"
        nodes.append(NodeDef(name=name, op=op_type, input=inputs, attr={"T": node.attr["T"]}))
        return name

    scale = add("Rsqrt", add("AddV2", variance, epsilon.name))
    if node.attr["scale_after_normalization"].b:
        scale = add("Mul", scale, gamma)
    add("AddV2", add("Mul", add("Sub", value, mean), scale), beta, name=node.name)
    return nodes
