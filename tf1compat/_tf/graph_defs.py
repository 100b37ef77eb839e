"""Reads and edits the protocol buffers of graphs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private


def remove(messages: Any, is_unwanted: Callable[[Any], bool]) -> None:
    """Deletes the unwanted entries of a repeated field."""
    for index in reversed(range(len(messages))):
        if is_unwanted(messages[index]):
            del messages[index]


def variables_in(meta_graph: tf.compat.v1.MetaGraphDef, collection: str) -> dict[str, Any]:
    """By op name, the `VariableDef` of each variable in one of a meta graph's collections."""
    texts = meta_graph.collection_def[collection].bytes_list.value
    variables = map(private.lookup("variable_def").FromString, texts)
    return {variable.variable_name.partition(":")[0]: variable for variable in variables}


def functions_used(nodes: Iterable[Any], library: Any, roots: Iterable[str] = ()) -> set[str]:
    """The functions that the nodes need, directly, through other functions or as gradients.

    Args:
        nodes: NodeDefs.
        library: The FunctionDefLibrary to look in.
        roots: The names of more functions that count as used.
    """
    bodies = {function.signature.name: function.node_def for function in library.function}
    gradients = {entry.function_name: entry.gradient_func for entry in library.gradient}
    used: set[str] = set()
    pending = [*roots, *_names_in(nodes)]
    while pending:
        name = pending.pop()
        if name in bodies and name not in used:
            used.add(name)
            pending += [*_names_in(bodies[name]), gradients.get(name, "")]
    return used


def remove_unused_functions(graph_def: tf.compat.v1.GraphDef, names: Collection[str]) -> None:
    """Deletes those of the named functions that nothing else in the graph needs."""
    others = {function.signature.name for function in graph_def.library.function} - set(names)
    keep_functions(graph_def, functions_used(graph_def.node, graph_def.library, others))


def keep_functions(graph_def: tf.compat.v1.GraphDef, names: Collection[str]) -> None:
    """Deletes every function but the named ones."""
    library = graph_def.library
    remove(library.function, lambda function: function.signature.name not in names)
    remove(library.gradient, lambda entry: entry.function_name not in names)
    if not library.function:
        graph_def.ClearField("library")


def _names_in(nodes: Iterable[Any]) -> Iterator[str]:
    """Every name by which the nodes could call a function."""
    for node in nodes:
        yield node.op
        yield from _names_in_attributes(node.attr)


def _names_in_attributes(attributes: Any) -> Iterator[str]:
    for value in attributes.values():
        for function in [value.func] if value.HasField("func") else value.list.func:
            yield function.name
            yield from _names_in_attributes(function.attr)
