"""Tells whether a dataset ends, without reading it."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

# A dataset that counts more elements than this stands for an endless one.
_ENDLESS = 2**40
_MAY_GO_ON = ("DataService", "Generator", "IteratorGetNext", "Load", "Random", "Range", "Repeat")


def is_endless(dataset: tf.data.Dataset) -> bool | None:
    """None if neither its cardinality nor its ops tell."""
    count = int(dataset.cardinality())
    if count == tf.data.INFINITE_CARDINALITY or count > _ENDLESS:
        return True
    if count > 0:  # The rest is unknown, or has overflowed.
        return False
    try:
        serialized = tf.raw_ops.DatasetToGraphV2(
            input_dataset=tf.data.experimental.to_variant(dataset), external_state_policy=1
        )
    except tf.errors.OpError:
        return None
    graph = tf.compat.v1.GraphDef.FromString(serialized.numpy())
    nodes = [*graph.node, *(n for function in graph.library.function for n in function.node_def)]
    sources = {node.op for node in nodes if "Dataset" in node.op or "Iterator" in node.op}
    return None if any(word in op for op in sources for word in _MAY_GO_ON) else False
