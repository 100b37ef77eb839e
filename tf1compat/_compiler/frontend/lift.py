"""Lifts the ops between one queue and the next out of the script's graph, into a Function."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import Unsupported
from tf1compat._graph import ops
from tf1compat._graph.function import CAPTURE, Function, Specs, called_functions, is_pure
from tf1compat._graph.simplify import folded, is_rounded
from tf1compat._tf import graphs

# A fixed value with more elements is computed once and handed to the dataset. It is neither copied
# into a function, unless float arithmetic needs it, nor computed for each row.
_LARGEST_COPIED_CONSTANT = 4096

# The stateful ops that behave inside a dataset as they do in a runner's thread.
_MOVABLE = (
    ops.OPAQUE
    | ops.PRINTS
    | ops.RANDOM
    | ops.VARIABLES
    | ops.VARIABLE_READS
    | ops.TABLES
    | ops.TABLE_READS
    | ops.SPARSE_MAPS
    | {"Assert", "CheckNumerics", "ReadFile", "MatchingFiles", "Timestamp"}
    | {"If", "Case", "While", "StatefulPartitionedCall"}
)


def lift(
    inputs: Sequence[tf.Tensor],
    specs: Specs,
    outputs: Sequence[tf.Tensor],
    effects: Sequence[tf.Operation] = (),
    eager: bool = False,
) -> Function:
    """The script's ops from `inputs` to `outputs`, in a graph of their own.

    Shapes are inferred afresh from `specs`. What the script claimed with `set_shape` is left out,
    because nothing checks it at run time.

    Args:
        inputs: Tensors of the script's graph that become the arguments.
        specs: What is known of the arguments. Any beyond the inputs are unused.
        outputs: Tensors of the script's graph that become the results.
        effects: Ops that must run too.
        eager: Whether it is for use outside any Session, where variables keep their first values.

    Raises:
        Unsupported: An op would not behave inside a dataset as it does in a runner's thread.
    """
    region = Function(tuple(inputs), tuple(outputs), tuple(effects))
    _check_movable([op for op in region.ops if eager or ops.kind(op) not in ops.ITERATORS])
    captured = _large_fixed_values(region)
    # The simplifier rearranges arithmetic only on constants that it can see.
    operands = {tensor.name for op in filter(is_rounded, region.ops) for tensor in op.inputs}
    constants = {tensor.name: folded(tensor) for tensor in captured if tensor.name in operands}
    captured += [op.outputs[0] for op in region.ops if _is_state(op, eager)]
    closed = Function((*inputs, *captured), region.outputs, region.effects)

    def body(*arguments: tf.Tensor) -> list[tf.Tensor]:
        replacements = [
            _constant_or_capture(tensor, constants.get(tensor.name)) for tensor in captured
        ]
        return (closed if captured else region).copy(
            [*arguments[: len(inputs)], *replacements], _pack_sparse if eager else _name_resources
        )

    return Function.trace(body, specs)


def _check_movable(operations: Sequence[tf.Operation]) -> None:
    for op in operations:
        if op.type == "Const":
            continue
        if ops.kind(op) == "Placeholder":
            cause = f"Python feeds it through placeholder '{op.name}'"
            raise Unsupported("python-fed-queue", cause, op)
        is_ref = any(t.dtype != t.dtype.base_dtype for t in op.outputs)
        changes_variable = is_ref and ops.kind(op) not in ops.VARIABLES | ops.CONTROL_FLOW
        called = called_functions([op])
        is_call = any(function.signature.name == op.type for function in called)
        inner = {node.op for function in called for node in function.node_def}
        inner -= {function.signature.name for function in called}
        stateful = {name for name in inner if graphs.op_type_is_stateful(op.graph, name)}
        if changes_variable or (graphs.is_stateful(op) and not is_call):
            stateful.add(op.type)
        unknown = [name for name in sorted(stateful) if not _is_movable(name)]
        if not is_call and not graphs.has_cpu_kernel(op.type):
            unknown.append(op.type)
        if unknown:
            cause = f"its preprocessing runs '{op.name}', and {unknown[0]} ops cannot be moved"
            raise Unsupported("unsupported-op", cause, op)


def _is_movable(op_type: str) -> bool:
    # A TensorArray or a Stack lives for one step only.
    return op_type.removesuffix("V2") in _MOVABLE or op_type.startswith(("TensorArray", "Stack"))


def _large_fixed_values(region: Function) -> list[tf.Tensor]:
    """Large constants, or what is computed from them alone, where the rest of the ops use them."""
    is_costly: dict[tf.Operation, bool] = {}  # For each op that depends only on constants.
    for op in region.ops:
        if all(parent in is_costly for parent in ops.predecessors(op)) and _is_foldable(op):
            sizes = [tensor.shape.num_elements() or 0 for tensor in op.outputs]
            inherits = any(is_costly[tensor.op] for tensor in op.inputs)
            is_costly[op] = inherits or max(sizes, default=0) > _LARGEST_COPIED_CONSTANT
    if not any(is_costly.values()):
        return []
    used = [*region.outputs, *(t for op in region.ops if op not in is_costly for t in op.inputs)]
    return list({tensor.name: tensor for tensor in used if is_costly.get(tensor.op)}.values())


def _is_foldable(op: tf.Operation) -> bool:
    has_handle = any(tensor.dtype in (tf.variant, tf.resource) for tensor in op.outputs)
    return is_pure(op) and not has_handle and op.type not in ops.CONTROL_FLOW


def _is_state(op: tf.Operation, eager: bool) -> bool:
    if ops.kind(op) == "Variable":
        return eager
    if op.type == "ReadVariableOp":
        return eager and op.inputs[0].op.type == "VarHandleOp" and not op.control_inputs
    return op.type == "VarHandleOp" or ops.kind(op) in ops.TABLES | ops.ITERATORS


def _constant_or_capture(tensor: tf.Tensor, value: np.ndarray | None) -> tf.Tensor:
    if value is not None:
        return tf.constant(value, name=tensor.op.name)
    attributes = {
        "dtype": tf.compat.v1.AttrValue(type=tensor.dtype.base_dtype.as_datatype_enum),
        "shape": tf.compat.v1.AttrValue(shape=tensor.shape.as_proto()),
        CAPTURE: tf.compat.v1.AttrValue(s=tensor.name.encode()),
    }
    graph = tf.compat.v1.get_default_graph()
    return graph.create_op("Placeholder", [], name=tensor.op.name, attrs=attributes).outputs[0]


def _name_resources(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
    """Makes a copied op open the Session's own variable or sparse map, which its name selects."""
    if ops.kind(op) in {"Variable"} | ops.SPARSE_STORES and not node.attr["shared_name"].s:
        node.attr["shared_name"].s = op.name.encode()


def _pack_sparse(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
    """Passes a SparseTensor on as three strings, in place of a handle to a Session's map."""
    serializers = {
        "AddSparseToTensorsMap": "SerializeSparse",
        "AddManySparseToTensorsMap": "SerializeManySparse",
        "TakeManySparseFromTensorsMap": "DeserializeManySparse",
    }
    if op.type in serializers:
        node.op = serializers[op.type]
        del node.attr["container"], node.attr["shared_name"]
    # A batcher gives each handle an axis, and takes it away again. The strings have one already.
    elif (op.type == "ExpandDims" and op.inputs[0].op.type in serializers) or (
        op.type == "Squeeze" and any(c.type in serializers for c in op.outputs[0].consumers())
    ):
        node.op = "Identity"
        node.ClearField("attr")
        node.attr["T"].type = tf.string.as_datatype_enum
        node.input[:] = [node.input[0], *(name for name in node.input if name.startswith("^"))]
