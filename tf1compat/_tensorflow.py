"""Every private TensorFlow name that the compiler and the runtime rely on.

When a TensorFlow release moves one of them, this is the file to mend. Until then `missing()` names
it, and the layer leaves pipelines on stock queue runners.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

_NAMES = {
    "session": "tensorflow.python.client.session:BaseSession",
    "run": "tensorflow.python.client.session:BaseSession._do_run",
    "raw_run": "tensorflow.python.client.session:BaseSession._call_tf_sessionrun",
    "extend": "tensorflow.python.client.session:BaseSession._extend_graph",
    "callable": "tensorflow.python.client.session:BaseSession._make_callable_from_options",
    "fetch_handler": "tensorflow.python.client.session:_FetchHandler",
    "read_buffer": "tensorflow.python.client.pywrap_tf_session:TF_GetBuffer",
    "runner_loop": "tensorflow.python.training.queue_runner_impl:QueueRunner._run",
    "map": "tensorflow.python.data.ops.map_op:_MapDataset",
    "parallel_map": "tensorflow.python.data.ops.map_op:_ParallelMapDataset",
    "cond": "tensorflow.python.ops.cond_v2:cond_v2",
    "kernels": "tensorflow.python.framework.kernels:get_registered_kernels_for_op",
    "simplify": "tensorflow.python.grappler.tf_optimizer:OptimizeGraph",
    "cluster": "tensorflow.python.grappler.cluster:Cluster",
    "device": "tensorflow.core.protobuf.device_properties_pb2:NamedDevice",
    "export": "tensorflow.python.framework.ops:Graph._as_graph_def",
    "unfinalize": "tensorflow.python.framework.ops:Graph._unsafe_unfinalize",
}
HIDDEN_SCOPE = "tf1compat_datasets/"


@functools.cache
def _private(key: str) -> Any:
    module, _, path = _NAMES[key].partition(":")
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def missing() -> list[str]:
    """The private names that this TensorFlow lacks."""
    gone = []
    for key, name in _NAMES.items():
        try:
            _private(key)
        except (ImportError, AttributeError):
            gone.append(name.replace(":", "."))
    return gone


# Datasets


def map_dataset(
    dataset: tf.data.Dataset, function: Callable[..., Any], threads: int = 1, inline: bool = True
) -> tf.data.Dataset:
    """`Dataset.map`, in which an OutOfRangeError ends the input, as it ends a queue runner.

    With `inline`, the ops of one element run in one thread, since they are too small to hand
    around. A function that calls others must not: it would wait for the thread that it occupies.
    """
    function = tf.autograph.experimental.do_not_convert(function)
    options = {"use_inter_op_parallelism": not inline, "preserve_cardinality": False}
    if threads == 1:
        return _private("map")(dataset, function, **options)
    return _private("parallel_map")(dataset, function, threads, True, **options)


def functional_cond(
    condition: tf.Tensor, if_true: Callable[[], Any], if_false: Callable[[], Any]
) -> Any:
    """`tf.cond` as a single `If` op, even where v1 control flow is switched on."""
    return _private("cond")(condition, if_true, if_false)


# Graphs


def is_stateful(op: tf.Operation) -> bool:
    """Whether running the op twice may differ from running it once."""
    return op._is_stateful


@functools.cache
def has_cpu_kernel(op_type: str) -> bool:
    """False for op types that only an accelerator implements."""
    devices = {kernel.device_type for kernel in _private("kernels")(op_type).kernel}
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
    cpu = _private("device")(name="/CPU:0", properties={"type": "CPU"})
    cluster = _private("cluster")(devices=[cpu])
    return _private("simplify")(config, meta_graph, verbose=False, cluster=cluster)


class HiddenOps:
    """Lets the layer build ops in a script's graph, and keeps them out of its exports.

    Make it before other threads may export the graph, as a Supervisor's do.
    """

    def __init__(self, graph: tf.Graph) -> None:
        self._graph, self._lock = graph, threading.RLock()
        self._functions: set[str] | None = None
        graph._as_graph_def = self._export

    @contextlib.contextmanager
    def building(self) -> Iterator[None]:
        """Makes the graph the default, even if it is finalized."""
        graph = self._graph
        with self._lock, graph.as_default(), graph.control_dependencies(None), graph.device(None):
            finalized, known = graph.finalized, set(graph._functions)
            graph._unsafe_unfinalize()
            try:
                with graph.name_scope(HIDDEN_SCOPE):
                    yield
            finally:
                self._functions = (self._functions or set()) | (set(graph._functions) - known)
                if finalized:
                    graph.finalize()

    def _export(self, *args: Any, **kwargs: Any) -> tuple[Any, int]:
        with self._lock:
            graph_def, version = type(self._graph)._as_graph_def(self._graph, *args, **kwargs)
            if (hidden := self._functions) is not None:
                _remove(graph_def.node, lambda node: node.name.startswith(HIDDEN_SCOPE))
                _remove(graph_def.library.function, lambda f: f.signature.name in hidden)
        return graph_def, version


def hidden_ops(graph: tf.Graph) -> HiddenOps:
    """The graph's one `HiddenOps`."""
    if not hasattr(graph, "_tf1compat_hidden"):
        graph._tf1compat_hidden = HiddenOps(graph)
    return graph._tf1compat_hidden


def _remove(messages: Any, is_unwanted: Callable[[Any], bool]) -> None:
    for index in reversed(range(len(messages))):
        if is_unwanted(messages[index]):
            del messages[index]


# Sessions


def session_class() -> Any:
    """The base of `Session` and `InteractiveSession`."""
    return _private("session")


def session_config(session: Any) -> tf.compat.v1.ConfigProto:
    """The configuration that the session was made with."""
    return session._config


def is_closed(session: Any) -> bool:
    """Whether the session is closed or gone. This works even where `missing()` names something."""
    return session is None or getattr(session, "_closed", False)


def flat_fetches(session: Any, fetches: Any) -> tuple[list[tf.Operation], list[tf.Tensor]]:
    """The ops and the tensors in anything that `Session.run` accepts as fetches."""
    handler = _private("fetch_handler")(session.graph, fetches, {})
    return handler.targets(), handler.fetches()


def timeout_in_ms(options_buffer: Any) -> int:
    """The timeout in the serialised RunOptions that `Session.run` passes down; 0 for none."""
    serialized = _private("read_buffer")(options_buffer)
    return tf.compat.v1.RunOptions.FromString(serialized).timeout_in_ms


def reported_error(coordinator: Any) -> BaseException | None:
    """The exception that `coordinator.join` is going to raise."""
    info = getattr(coordinator, "_exc_info_to_raise", None)
    return info[1] if info else None


def raw_callable(
    session: Any,
    fetches: Sequence[tf.Tensor] = (),
    targets: Sequence[tf.Operation] = (),
    feeds: Sequence[tf.Tensor] = (),
) -> Callable[..., list[Any]]:
    """A session call that bypasses the layer, and Python's checks and conversions of feeds."""
    session._extend_graph()
    fetch_list = [tensor._as_tf_output() for tensor in fetches]
    target_list = [op._c_op for op in targets]
    feed_list = [tensor._as_tf_output() for tensor in feeds]

    def call(*values: Any) -> list[Any]:
        feed_dict = dict(zip(feed_list, values, strict=True))
        try:
            return session._call_tf_sessionrun(None, feed_dict, fetch_list, target_list, None)
        except UnicodeDecodeError as error:
            # TensorFlow fails to raise an error whose message quotes data that is not UTF-8.
            message = error.object.decode(errors="backslashreplace").replace("\0", "\\x00")
            raise tf.errors.InvalidArgumentError(None, None, message) from None

    return call
