"""Lets the layer build ops in a script's graph, where neither the script nor its exports see them.

The graph gets a subclass of its class, which does two things. It gives the thread that builds
hidden ops the collections, seed and scopes of an empty graph, so that none of the script's change.
And it leaves those ops out of every method that lists the graph's contents, on which all of
TensorFlow's ways of saving are built.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import graph_defs

HIDDEN_SCOPE = "tf1compat_datasets/"
# The attributes of a Graph that building an op reads or changes, apart from names and functions.
_SEPARATE = (
    "_attr_scope_map",
    "_collections",
    "_container",
    "_control_flow_context",
    "_default_original_op",
    "_finalized",
    "_gradient_function_map",
    "_gradient_override_map",
    "_graph_colocation_stack",
    "_graph_control_dependencies_stack",
    "_graph_device_function_stack",
    "_op_to_kernel_label_map",
    "_seed",
    "_thread_local",
    "_unfeedable_tensors",
)
# A graph's `min_consumer` rises to this with its first function.
_FUNCTIONS_VERSION = 12


def is_hidden(name: str) -> bool:
    """Whether the op or tensor of this name is one of the layer's."""
    return name.startswith(HIDDEN_SCOPE)


class HiddenOps:
    """The hidden part of one graph.

    Attributes:
        lock: Held while building and while exporting. It is taken before the graph's own locks.
        builder: The identifier of the thread that is building, if any.
        own_state: The values that this thread sees of the attributes in `_SEPARATE`.
        script_state: Those that all other threads see.
        op_count: How many ops are hidden.
        functions: The names of the functions that hidden ops brought into the graph.
        min_consumer: The graph's `min_consumer` before the first of those functions.
    """

    def __init__(self, graph: tf.Graph) -> None:
        self._graph = graph
        self.lock = threading.RLock()
        self.builder: int | None = None
        self.own_state, self.script_state = _state_of(tf.Graph()), _state_of(graph)
        self.op_count = 0
        self.functions: set[str] = set()
        self.min_consumer = 0

    @property
    def is_building(self) -> bool:
        """Whether the calling thread is inside `building`."""
        return self.builder == threading.get_ident()

    @property
    def state(self) -> dict[str, Any]:
        """The values that the calling thread sees of the attributes in `_SEPARATE`."""
        return self.own_state if self.is_building else self.script_state

    @contextlib.contextmanager
    def building(self) -> Iterator[None]:
        """Makes the graph the default, even if it is finalized, and hides what is built in it."""
        with self.lock:
            outer, self.builder = self.builder, threading.get_ident()
            try:
                with self._graph.as_default(), self._graph.name_scope(HIDDEN_SCOPE):
                    yield
            finally:
                self.builder = outer


def hidden_ops(graph: tf.Graph) -> HiddenOps:
    """The graph's one `HiddenOps`. Call it before other threads may export the graph."""
    with graph._lock:
        if not hasattr(graph, "_tf1compat_hidden"):
            graph._tf1compat_hidden = HiddenOps(graph)
            graph.__class__ = _hiding_class(graph.__class__)
    return graph._tf1compat_hidden


def _state_of(graph: tf.Graph) -> dict[str, Any]:
    return {name: getattr(graph, name) for name in _SEPARATE if hasattr(graph, name)}


def _separate_attribute(name: str) -> property:
    """An attribute that has another value for the thread that builds hidden ops."""

    def read(graph: Any) -> Any:
        hidden = graph._tf1compat_hidden
        # Building one op reads some thirty of these, so the usual case makes no call.
        return (hidden.state if hidden.builder else hidden.script_state)[name]

    def assign(graph: Any, value: Any) -> None:
        graph._tf1compat_hidden.state[name] = value

    return property(read, assign)


@functools.cache
def _hiding_class(stock: Any) -> type:
    class Graph(stock):
        _tf1compat_hidden: HiddenOps

        # Building

        def unique_name(self, name: str, mark_as_used: bool = True) -> str:
            if self._tf1compat_hidden.is_building and not is_hidden(self._name_stack + "/"):
                # `init_scope` and `name_scope(None)` leave the hidden scope.
                with self.name_scope(HIDDEN_SCOPE):
                    return super().unique_name(name, mark_as_used)
            return super().unique_name(name, mark_as_used)

        def _create_op_helper(self, op: tf.Operation, *args: Any, **kwargs: Any) -> None:
            if is_hidden(op.name):
                self._tf1compat_hidden.op_count += 1
            super()._create_op_helper(op, *args, **kwargs)

        def _add_function(self, function: Any) -> None:
            hidden = self._tf1compat_hidden
            if hidden.is_building:
                if not hidden.functions:
                    hidden.min_consumer = super().graph_def_versions.min_consumer
                if not self._is_function(function.name):
                    hidden.functions.add(tf.compat.as_str(function.name))
            super()._add_function(function)

        # Listing

        def get_operations(self) -> list[tf.Operation]:
            return [op for op in super().get_operations() if not is_hidden(op.name)]

        @property
        def operations(self) -> list[tf.Operation]:
            return self.get_operations()

        def num_operations(self) -> int:
            return super().num_operations() - self._tf1compat_hidden.op_count

        @property
        def version(self) -> int:
            return super().version - self._tf1compat_hidden.op_count

        @property
        def _nodes_by_id(self) -> Any:
            return _VisibleOpsById(super()._nodes_by_id)

        # Exporting

        @property
        def graph_def_versions(self) -> Any:
            # TensorFlow reads this for each op that it builds, so it must not export the graph.
            hidden, versions = self._tf1compat_hidden, super().graph_def_versions
            hides_all = hidden.functions and self._functions.keys() <= hidden.functions
            if hides_all and versions.min_consumer == _FUNCTIONS_VERSION:
                versions.min_consumer = hidden.min_consumer
            return versions

        def _as_graph_def(self, *args: Any, **kwargs: Any) -> tuple[Any, int]:
            hidden = self._tf1compat_hidden
            with hidden.lock:
                graph_def, version = super()._as_graph_def(*args, **kwargs)
                if hidden.op_count:
                    graph_defs.remove(graph_def.node, lambda node: is_hidden(node.name))
                if hidden.functions:
                    graph_defs.remove_unused_functions(graph_def, hidden.functions)
                    is_raised = graph_def.versions.min_consumer == _FUNCTIONS_VERSION
                    if is_raised and not graph_def.library.function:
                        graph_def.versions.min_consumer = hidden.min_consumer
            return graph_def, version

        def _copy_functions_to_graph_def(self, graph_def: Any, *args: Any) -> None:
            with self._tf1compat_hidden.lock:
                super()._copy_functions_to_graph_def(graph_def, *args)
                if self._tf1compat_hidden.functions:
                    visible = self.as_graph_def().library.function
                    graph_defs.keep_functions(graph_def, {f.signature.name for f in visible})

    for name in _SEPARATE:
        setattr(Graph, name, _separate_attribute(name))
    Graph.__module__, Graph.__name__ = stock.__module__, stock.__name__
    Graph.__qualname__ = stock.__qualname__
    return Graph


class _VisibleOpsById:
    """A view without the hidden ops. An export asks for one per op, so it must not be a copy."""

    def __init__(self, ops: Any) -> None:
        self._ops = ops

    def __iter__(self) -> Iterator[int]:
        return (key for key in self._ops if not is_hidden(self._ops[key].name))

    def __getitem__(self, key: int) -> tf.Operation:
        return self._ops[key]
