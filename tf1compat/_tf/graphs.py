"""What TensorFlow's public API does not tell about graphs and their ops."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private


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
