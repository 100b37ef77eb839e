"""Every private TensorFlow name that the compiler and the runtime rely on.

When a TensorFlow release moves one of them, this is the file to mend. Until then `missing()` names
it, and the layer leaves pipelines on stock queue runners.
"""

from __future__ import annotations

import functools
import importlib
import inspect
from typing import Any

_CONTEXT = "python.eager.context:Context"
_GRAPH = "python.framework.ops:Graph"
_RUNNER = "python.training.queue_runner_impl:QueueRunner"
_SESSION = "python.client.session:BaseSession"

# What the layer calls, by the key that `lookup` takes. Modules are those of `tensorflow`.
_CALLED = {
    "anonymous_name": "python.eager.context:anonymous_name",
    "cluster": "python.grappler.cluster:Cluster",
    "cond": "python.ops.cond_v2:cond_v2",
    "create_op": "python.framework.ops:_create_c_op",
    "device": "core.protobuf.device_properties_pb2:NamedDevice",
    "eager_context": "python.eager.context:context",
    "eager_mode": "python.eager.context:eager_mode",
    "eager_tensor": "python.framework.ops:_EagerTensorBase",
    "fetch_handler": "python.client.session:_FetchHandler",
    "interleave": "python.data.ops.interleave_op:_ParallelInterleaveDataset",
    "is_deterministic": "python.framework.config:is_op_determinism_enabled",
    "kernels": "python.framework.kernels:get_registered_kernels_for_op",
    "map": "python.data.ops.map_op:_MapDataset",
    "operation_name": "python.client.pywrap_tf_session:TF_OperationName",
    "parallel_map": "python.data.ops.map_op:_ParallelMapDataset",
    "new_buffer": "python.client.pywrap_tf_session:TF_NewBufferFromString",
    "py_func_call": "python.ops.script_ops:FuncRegistry.__call__",
    "py_funcs": "python.ops.script_ops:_py_funcs",
    "read_buffer": "python.client.pywrap_tf_session:TF_GetBuffer",
    "read_meta_graph": "python.framework.meta_graph:read_meta_graph_file",
    "save_spec": "python.training.saving.saveable_object:SaveSpec",
    "saveable_object": "python.training.saving.saveable_object:SaveableObject",
    "session": _SESSION,
    "simplify": "python.grappler.tf_optimizer:OptimizeGraph",
    "tfrecord_iterator": "python.lib.io._pywrap_record_io:RecordIterator",
    "tfrecords": "python.data.ops.readers:_TFRecordDataset",
    "variable_def": "core.framework.variable_pb2:VariableDef",
    "while": "python.ops.while_v2:while_loop",
}
# What the layer replaces, by the key that `patches.wrap` takes.
PATCHED = {
    "import_meta_graph": (
        "python.framework.meta_graph:import_scoped_meta_graph_with_return_elements"
    ),
    "runner_init": f"{_RUNNER}.__init__",
    "runner_loop": f"{_RUNNER}._run",
    "runner_threads": f"{_RUNNER}.create_threads",
    "session_call": f"{_SESSION}._call_tf_sessionrun",
    "session_callable": f"{_SESSION}.make_callable",
    "session_callable_from_options": f"{_SESSION}._make_callable_from_options",
    "session_close": f"{_SESSION}.close",
    "session_fetches": "python.client.session:_FetchHandler",
    "session_partial_run": f"{_SESSION}.partial_run_setup",
    "session_run": f"{_SESSION}._do_run",
}
# The attributes that the other modules of this package use on instances of these classes.
_ATTRIBUTES = {
    _CONTEXT: "_handle _initialized add_function_def get_function_def list_function_names",
    _GRAPH: (
        "_add_function _as_graph_def _copy_functions_to_graph_def _create_op_helper _functions "
        "_get_function _is_function _lock _name_stack _nodes_by_id _add_new_tf_operations "
        "_colocation_stack _container _control_dependencies_stack _control_flow_context "
        "_device_function_stack _names_in_use new_operations"
    ),
    _RUNNER: "_runs_per_session",
    _SESSION: "_closed _config _extend_graph",
    "python.data.ops.dataset_ops:DatasetV2": "_flat_structure _inputs",
    "python.data.ops.iterator_ops:Iterator": "_iterator_resource",
    "python.data.ops.iterator_ops:OwnedIterator": "_restore_from_tensors",
    "python.framework.ops:Operation": "_c_op _from_c_op _is_stateful _node_def _set_attr",
    "python.framework.ops:SymbolicTensor": "_as_tf_output",
    "python.ops.script_ops:FuncRegistry": "_ctx",
    "python.training.coordinator:Coordinator": "_exc_info_to_raise",
}


@functools.cache
def lookup(key: str) -> Any:
    """The function or class under a key of `_CALLED`."""
    return resolve(_CALLED[key])


def resolve(reference: str) -> Any:
    """The object that "module:attribute.path" names. With no path, it is the module."""
    module, _, path = reference.partition(":")
    found = importlib.import_module(f"tensorflow.{module}")
    return functools.reduce(getattr, filter(None, path.split(".")), found)


def missing() -> list[str]:
    """The full names of the private parts that this TensorFlow lacks."""
    attributes = [f"{owner}.{n}" for owner, names in _ATTRIBUTES.items() for n in names.split()]
    gone = [name for name in [*_CALLED.values(), *PATCHED.values(), *attributes] if not _has(name)]
    return [f"tensorflow.{name.replace(':', '.')}" for name in gone]


def _has(reference: str) -> bool:
    """Whether the name exists, or is an attribute that its class sets in `__init__`."""
    module, _, path = reference.partition(":")
    owner_path, _, name = path.rpartition(".")
    try:
        owner = resolve(f"{module}:{owner_path}")
    except (ImportError, AttributeError):
        return False
    initializer = getattr(inspect.unwrap(owner.__init__), "__code__", None)
    return hasattr(owner, name) or bool(initializer and name in initializer.co_names)
