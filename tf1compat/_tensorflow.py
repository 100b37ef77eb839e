"""Every private TensorFlow name that the compiler and the runtime rely on.

When a TensorFlow release moves one of them, this is the file to mend. Until then `missing()` names
it, and the layer leaves pipelines on stock queue runners.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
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
    "tfrecords": "tensorflow.python.data.ops.readers:_TFRecordDataset",
    "tfrecord_iterator": "tensorflow.python.lib.io._pywrap_record_io:RecordIterator",
    "interleave": "tensorflow.python.data.ops.interleave_op:_ParallelInterleaveDataset",
    "cond": "tensorflow.python.ops.cond_v2:cond_v2",
    "kernels": "tensorflow.python.framework.kernels:get_registered_kernels_for_op",
    "simplify": "tensorflow.python.grappler.tf_optimizer:OptimizeGraph",
    "cluster": "tensorflow.python.grappler.cluster:Cluster",
    "device": "tensorflow.core.protobuf.device_properties_pb2:NamedDevice",
    "export": "tensorflow.python.framework.ops:Graph._as_graph_def",
    "export_functions": "tensorflow.python.framework.ops:Graph._copy_functions_to_graph_def",
    "add_function": "tensorflow.python.framework.ops:Graph._add_function",
    "ops_by_id": "tensorflow.python.framework.ops:Graph._nodes_by_id",
    "read_meta_graph": "tensorflow.python.framework.meta_graph:read_meta_graph_file",
    "import_meta_graph": (
        "tensorflow.python.framework.meta_graph:import_scoped_meta_graph_with_return_elements"
    ),
    "eager_context": "tensorflow.python.eager.context:context",
    "add_eager_function": "tensorflow.python.eager.context:Context.add_function_def",
    "get_eager_function": "tensorflow.python.eager.context:Context.get_function_def",
    "list_eager_functions": "tensorflow.python.eager.context:Context.list_function_names",
}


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


def tfrecord_dataset(name: tf.Tensor, compression: str) -> tf.data.Dataset:
    """`TFRecordDataset` of one file, without the function that the public class nests in it."""
    return strings_from(tf.data.experimental.to_variant(_private("tfrecords")(name, compression)))


def strings_from(source: tf.Tensor) -> tf.data.Dataset:
    """The dataset of a file source's op, in a function.

    TensorFlow types the elements of such an op as tensors, and those of all others as tuples. Its
    type inference then logs that the graph is invalid, unless the op gets the usual type.
    """
    usual = tf.data.experimental.to_variant(tf.data.Dataset.from_tensors(""))
    source.op.experimental_set_type(usual.op.node_def.experimental_type)
    return tf.data.experimental.from_variant(source, tf.TensorSpec([], tf.string))


def tfrecord_iterator(name: bytes, compression: str) -> Any:
    """`tf_record_iterator`, without its warning that it is deprecated."""
    return _private("tfrecord_iterator")(name, compression)


def ticket_for(value: Any, registry: dict[int, Any]) -> np.ndarray:
    """A py_func's result, under which `registry` holds the value for as long as the tensor lives.

    TensorFlow keeps an aligned array instead of copying it. A GeneratorDataset could release the
    value too, but it changes the settings of malloc, which slows the whole process.
    """
    memory = np.empty(16, np.int64)
    ticket = memory[-memory.ctypes.data % 64 // 8 :][:1]
    ticket[0] = key = id(ticket)
    registry[key] = value
    weakref.finalize(ticket, registry.pop, key).atexit = False
    return ticket


def interleave_without_lookahead(
    dataset: tf.data.Dataset, function: Callable[..., Any], threads: int
) -> tf.data.Dataset:
    """`Dataset.interleave` of datasets with one element, which opens only `threads` at a time."""
    function = tf.autograph.experimental.do_not_convert(function)
    if threads == 1:
        return dataset.flat_map(function)
    limits = {"buffer_output_elements": 2, "prefetch_input_elements": 1}
    return _private("interleave")(
        dataset, function, threads, 2, threads, deterministic=True, **limits
    )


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


def replace_meta_graph_importer(wrap: Callable[[Any], Any]) -> None:
    """Wraps the function through which every import of a MetaGraphDef goes, if it is there."""
    with contextlib.suppress(ImportError, AttributeError):  # `missing()` reports it.
        stock = _private("import_meta_graph")
        setattr(importlib.import_module(stock.__module__), stock.__name__, wrap(stock))


def read_meta_graph(path: Any) -> tf.compat.v1.MetaGraphDef:
    """The contents of a binary or text .meta file."""
    return _private("read_meta_graph")(path)


def eager_context() -> Any:
    """The process's eager context, which this call does not start."""
    return _private("eager_context")()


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
