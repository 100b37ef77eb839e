"""Imports the meta graphs that earlier releases of the layer saved in mid-run.

Their "iterators" collection names hidden ops that the file does not hold, so TensorFlow refuses
them. Those exported with `clear_devices` or `clear_extraneous_savers` may hold the ops as well.
"""

from __future__ import annotations

import contextlib
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import logger
from tf1compat._tf import graph_defs, patches, private
from tf1compat._tf.hidden_ops import is_hidden


def install() -> None:
    """Makes `import_meta_graph` and the SavedModel loaders leave out the layer's ops."""
    with contextlib.suppress(ImportError, AttributeError):  # `private.missing` reports it.
        patches.wrap("import_meta_graph", _import_repaired)


def _import_repaired(stock: Any, meta_graph_or_file: Any, *args: Any, **kwargs: Any) -> Any:
    meta_graph = meta_graph_or_file
    if not isinstance(meta_graph, tf.compat.v1.MetaGraphDef):
        meta_graph = private.lookup("read_meta_graph")(meta_graph)
    return stock(_repaired(meta_graph), *args, **kwargs)


def _repaired(original: tf.compat.v1.MetaGraphDef) -> tf.compat.v1.MetaGraphDef:
    """A copy without the layer's ops, or the same message if it mentions none."""
    collections = original.collection_def.items()
    keys = [key for key, entries in collections if any(map(is_hidden, entries.node_list.value))]
    if not keys and not any(is_hidden(node.name) for node in original.graph_def.node):
        return original
    logger.debug("leaving the ops of an earlier tf1compat out of the imported meta graph")
    meta_graph = tf.compat.v1.MetaGraphDef()
    meta_graph.CopyFrom(original)
    for key in keys:
        names = meta_graph.collection_def[key].node_list.value
        graph_defs.remove(names, is_hidden)
        if not names:
            del meta_graph.collection_def[key]
    graph_def = meta_graph.graph_def
    hidden = [node for node in graph_def.node if is_hidden(node.name)]
    functions = graph_defs.functions_used(hidden, graph_def.library)
    graph_defs.remove(graph_def.node, lambda node: is_hidden(node.name))
    graph_defs.remove_unused_functions(graph_def, functions)
    return meta_graph
