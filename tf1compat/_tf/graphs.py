"""What TensorFlow's public API does not tell about graphs and their ops."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private

_SCOPES = (
    "_colocation_stack",
    "_container",
    "_control_dependencies_stack",
    "_control_flow_context",
    "_device_function_stack",
)


def is_stateful(op: tf.Operation) -> bool:
    """Whether running the op twice may differ from running it once."""
    return op._is_stateful


@functools.cache
def has_cpu_kernel(op_type: str) -> bool:
    """False for op types that only an accelerator implements."""
    devices = {kernel.device_type for kernel in private.lookup("kernels")(op_type).kernel}
    return not devices or bool(devices & {"CPU", "DEFAULT"})


def has_functions(graph: tf.Graph) -> bool:
    """Whether the graph's function library holds anything."""
    return bool(graph._functions)


def function_definition(graph: tf.Graph, name: str) -> Any | None:
    """The FunctionDef that the graph holds under this name, if any."""
    function = graph._get_function(name)
    if function is None:
        return None
    return getattr(function, "cached_definition", None) or function.definition


def op_type_is_stateful(graph: tf.Graph, op_type: str) -> bool:
    """`is_stateful`, for the nodes of a FunctionDef."""
    return graph.op_def_for_type(op_type).is_stateful


def write_node(op: tf.Operation, node: tf.compat.v1.NodeDef) -> None:
    """`node.CopyFrom(op.node_def)`, without the copy in between."""
    node.MergeFromString(op._node_def)


def import_nodes(graph_def: Any, inputs: Mapping[str, tf.Tensor], wanted: Sequence[str]) -> Any:
    """`import_graph_def` under the nodes' own names, for nodes without devices or colocation.

    Applying the graph's scopes to each new op takes most of an import's time. It is left out where
    the graph has none. No other thread may be building in the default graph.
    """
    graph = tf.compat.v1.get_default_graph()

    def wrap_new_ops(compute_devices: bool) -> list[tf.Operation]:
        for c_op in graph.new_operations():
            graph._names_in_use.setdefault(tf.Operation._from_c_op(c_op, graph).name.lower(), 1)
        return []

    stock = graph._add_new_tf_operations
    if not any(getattr(graph, name) for name in _SCOPES):
        graph._add_new_tf_operations = wrap_new_ops
    try:
        return tf.graph_util.import_graph_def(graph_def, dict(inputs), wanted, name="")
    finally:
        graph._add_new_tf_operations = stock


def add_op(
    op_type: str,
    name: str,
    inputs: Sequence[tf.Tensor],
    attributes: Mapping[str, Any],
    controls: Sequence[tf.Operation] = (),
) -> tf.Operation:
    """A quicker `Graph.create_op`, which heeds only the name scope, and records no traceback.

    The inputs must be in the default graph. `name` gets a suffix if it is in use.
    """
    graph = tf.compat.v1.get_default_graph()
    node = tf.compat.v1.NodeDef(op=op_type, name=graph.unique_name(name), attr=attributes)
    c_op = private.lookup("create_op")(graph, node, inputs, controls, extract_traceback=False)
    return tf.Operation._from_c_op(c_op, graph)


def simplify(graph: tf.Graph, kept: Sequence[tf.Operation], optimizers: Sequence[str]) -> Any:
    """The GraphDef that Grappler makes of the graph for a CPU, with the given ops as fetches."""
    meta_graph = tf.compat.v1.MetaGraphDef(graph_def=graph.as_graph_def())
    meta_graph.collection_def["train_op"].node_list.value.extend(op.name for op in kept)
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.optimizers.extend(optimizers)
    config.graph_options.rewrite_options.min_graph_nodes = -1
    cpu = private.lookup("device")(name="/CPU:0", properties={"type": "CPU"})
    cluster = private.lookup("cluster")(devices=[cpu])
    return private.lookup("simplify")(config, meta_graph, verbose=False, cluster=cluster)
