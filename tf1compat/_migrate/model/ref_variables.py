"""Rewrites the ops on TF1's reference variables for resource variables, which TF2 needs.

Each reference becomes the variable's handle, and an op that wants the value reads it first.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import TypeAlias

import tensorflow.compat.v2 as tf

NodeDef: TypeAlias = tf.compat.v1.NodeDef

_WRITES = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
    "ScatterAdd": "ResourceScatterAdd",
    "ScatterSub": "ResourceScatterSub",
    "ScatterUpdate": "ResourceScatterUpdate",
}
_PASS_ON = {"RefEnter", "RefExit", "RefIdentity", "RefMerge", "RefNextIteration", "RefSwitch"}


def on_resources(op: tf.Operation, node: NodeDef, fed: Container[str]) -> Iterator[NodeDef]:
    """The nodes that take the place of an op.

    Args:
        op: Any op.
        node: Its definition, which this function may change.
        fed: The names of the tensors that get a value from outside, and so are no references.
    """
    waits = node.input[len(op.inputs) :]
    for index, tensor in enumerate(op.inputs):
        if tensor.dtype == tensor.dtype.base_dtype or tensor.name in fed:
            continue
        if not op.op_def.input_arg[min(index, len(op.op_def.input_arg) - 1)].is_ref:
            name, inputs = f"{op.name}/tf1compat_read_{index}", [node.input[index], *waits]
            yield _node(name, "ReadVariableOp", inputs, dtype=tensor.dtype.base_dtype)
            node.input[index] = name
        elif op.type not in _PASS_ON and op.type not in _WRITES:
            raise ValueError(
                f"The outputs need '{op.name}', and TF2 cannot run its op, {op.type}, on a "
                "variable. Choose outputs from before the training step."
            )
    if op.type in _PASS_ON:
        node.op = op.type.removeprefix("Ref")
        node.attr["T"].type = tf.resource.as_datatype_enum
    if op.type in _WRITES:
        types = {"dtype": op.get_attr("T")}
        if "Tindices" in node.attr:
            types["Tindices"] = op.get_attr("Tindices")
        write = _node(f"{op.name}/tf1compat_write", _WRITES[op.type], list(node.input), **types)
        yield write
        node = _node(op.name, "Identity", [node.input[0], f"^{write.name}"], T=tf.resource)
    yield node


def _node(name: str, op_type: str, inputs: list[str], **types: tf.DType) -> NodeDef:
    node = NodeDef(name=name, op=op_type, input=inputs)
    for key, dtype in types.items():
        node.attr[key].type = dtype.as_datatype_enum
    return node
