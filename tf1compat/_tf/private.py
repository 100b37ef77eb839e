"""Every private TensorFlow name that the compiler and the runtime rely on.

When a TensorFlow release moves one of them, this is the file to mend. Until then `missing()` names
it, and the layer leaves pipelines on stock queue runners.
"""

from __future__ import annotations

import functools
import importlib
from typing import Any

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
def lookup(key: str) -> Any:
    module, _, path = _NAMES[key].partition(":")
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def missing() -> list[str]:
    """The private names that this TensorFlow lacks."""
    gone = []
    for key, name in _NAMES.items():
        try:
            lookup(key)
        except (ImportError, AttributeError):
            gone.append(name.replace(":", "."))
    return gone
