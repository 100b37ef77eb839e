"""`tf.contrib.framework`, from tf-slim and core TensorFlow."""

from tf1compat.shims._core import Alias, Package, moved

_NAME = "tensorflow.contrib.framework"
_ARG_SCOPE = "tf_slim.ops.arg_scope"
_OPS = [_ARG_SCOPE, "tf_slim.ops.variables", "tf_slim.ops.framework_ops"]
_IN_CORE = {
    "tensorflow.compat.v1": """TensorSpec argsort assert_same_float_dtype assert_scalar is_tensor
        sort convert_to_tensor_or_sparse_tensor reduce_sum_n=add_n""",
    "tensorflow.compat.v1:train": """init_from_checkpoint list_variables load_checkpoint
        load_variable""",
    "tensorflow.python.framework.smart_cond": "smart_case smart_cond smart_constant_value",
    "tensorflow.python.framework.ops": "prepend_name_scope strip_name_scope",
    "tensorflow.python.util.deprecation": "deprecated deprecated_arg_values deprecated_args",
}

SHIMS = [
    Package(_NAME, _OPS, "tf_slim or core TensorFlow"),
    Package(f"{_NAME}.python.ops", _OPS, "tf_slim"),
    # As an attribute, this name is the function; only an import reaches the module.
    Package(f"{_NAME}.python.ops.arg_scope", [_ARG_SCOPE], _ARG_SCOPE),
    Alias(f"{_NAME}.python.ops.ops", "tf_slim.ops.framework_ops"),
    Alias(f"{_NAME}.python.ops.variables", "tf_slim.ops.variables"),
    Alias(
        f"{_NAME}.python.framework.checkpoint_utils",
        "tensorflow.python.training.checkpoint_utils",
        "tf.train.load_checkpoint",
    ),
    Alias(f"{_NAME}.nest", "tensorflow.python.util.nest", "tf.nest"),
    *(alias for source, names in _IN_CORE.items() for alias in moved(_NAME, source, names)),
]
