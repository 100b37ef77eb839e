"""`tf.contrib.util`, from core TensorFlow."""

from tf1compat.shims._core import Package, moved

_NAME = "tensorflow.contrib.util"
_META_GRAPH = "tensorflow.python.framework.meta_graph"
SHIMS = [
    Package(_NAME, [], "core TensorFlow"),
    *moved(_NAME, "tensorflow.compat.v1", "make_ndarray make_tensor_proto"),
    *moved(_NAME, "tensorflow.compat.v1", "constant_value=get_static_value"),
    *moved(_NAME, _META_GRAPH, "ops_used_by_graph_def stripped_op_list_for_graph"),
]
