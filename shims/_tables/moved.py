"""Names under `tensorflow.python` that TF 1.15 had, and where each lives now."""

from .._kinds import Alias, Gone, moved

_V1 = "tensorflow.compat.v1"
_FRAMEWORK = "tensorflow.python.framework"
_OPS = "tensorflow.python.ops"
_CELLS = "tensorflow.python.keras.layers.legacy_rnn.rnn_cell_impl"

# Old module -> today's module -> names. "old=new" is a name that changed as well.
_MOVED = {
    "framework.graph_util": {f"{_V1}:graph_util": "convert_variables_to_constants"},
    "framework.graph_util_impl": {f"{_V1}:graph_util": "convert_variables_to_constants"},
    "framework.ops": {
        _V1: """Tensor IndexedSlices convert_to_tensor_or_indexed_slices enable_tensor_equality
            disable_tensor_equality register_tensor_conversion_function""",
        f"{_FRAMEWORK}.indexed_slices": """IndexedSlicesValue convert_n_to_tensor_or_indexed_slices
            internal_convert_to_tensor_or_indexed_slices
            internal_convert_n_to_tensor_or_indexed_slices""",
        f"{_FRAMEWORK}.stack": "default_session _default_session_stack",
        f"{_FRAMEWORK}.tensor_conversion": "convert_to_tensor_v2",
    },
    "framework.tensor_util": {f"{_OPS}.shape_util": "shape_tensor maybe_set_static_shape"},
    "layers.layers": {f"{_V1}:layers": "BatchNormalization InputSpec batch_normalization"},
    "layers.utils": {"tensorflow.python.keras.utils.tf_utils": "get_reachable_from_inputs"},
    "ops.array_ops": {_V1: "stack unstack", f"{_OPS}.tensor_getitem_override": "_slice_helper"},
    "ops.control_flow_ops": {
        _V1: "Assert case cond switch_case while_loop",
        "tensorflow.compat.v2": "case_v2=case cond_for_tf_v2=cond while_loop_v2=while_loop",
    },
    "ops.functional_ops": {f"{_OPS}.gen_functional_ops": "partitioned_call"},
    "ops.gen_math_ops": {f"{_V1}:math": "bessel_i0e bessel_i1e"},
    "ops.math_ops": {
        f"{_V1}:math": "bessel_i0e bessel_i1e bincount_v1=bincount",
        f"{_V1}:raw_ops": "BesselI0e BesselI1e",
    },
    "ops.nn": {
        f"{_V1}:nn": """bidirectional_dynamic_rnn dynamic_rnn raw_rnn static_rnn
            static_state_saving_rnn l2_normalize_v2=l2_normalize""",
    },
    "ops.nn_impl": {
        f"{_V1}:nn": "compute_average_loss scale_regularization_loss l2_normalize_v2=l2_normalize",
    },
    "ops.random_ops": {_V1: "random_crop"},
    "ops.rnn_cell": {_CELLS: "ASSERT_LIKE_RNNCELL_ERROR_REGEXP"},
    "ops.rnn_cell_impl": {_CELLS: "ASSERT_LIKE_RNNCELL_ERROR_REGEXP"},
    "ops.standard_ops": {
        _V1: "is_variable_initialized random_crop stack unstack VariableV1=Variable",
    },
    "ops.variable_scope": {
        _V1: """disable_resource_variables enable_resource_variables resource_variables_enabled
            variable=Variable""",
        f"{_OPS}.ref_variable": "default_variable_creator",
        f"{_OPS}.resource_variable_ops": "default_variable_creator_v2",
    },
    "ops.variables": {
        _V1: "is_variable_initialized VariableV1=Variable",
        f"{_OPS}.ref_variable": "default_variable_creator RefVariable",
    },
    "pywrap_tensorflow": {
        f"{_V1}:train": "NewCheckpointReader",
        "tensorflow.python.training.py_checkpoint_reader": "CheckpointReader",
    },
    "tools.freeze_graph": {_V1: "MetaGraphDef"},
    "training.training": {f"{_V1}:train": "do_quantize_training_on_graphdef"},
    "util.nest": {f"{_V1}:nest": "is_sequence=is_nested"},
}  # fmt: skip

SHIMS = (
    *(
        alias
        for old_module, homes in _MOVED.items()
        for home, names in homes.items()
        for alias in moved(f"tensorflow.python.{old_module}", home, names)
    ),
    Alias(f"{_FRAMEWORK}.ops.RegisterShape", "._python:RegisterShape", "SetShapeFn, in C++"),
    Alias(f"{_FRAMEWORK}.tensor_shape.scalar", "._python:scalar", "tf.TensorShape([])"),
    Alias(f"{_FRAMEWORK}.tensor_shape.vector", "._python:vector", "tf.TensorShape([length])"),
    Alias(f"{_FRAMEWORK}.tensor_shape.matrix", "._python:matrix", "tf.TensorShape([rows, cols])"),
    Alias("tensorflow.python.layers.utils.static_shape", "._python:static_shape", "Tensor.shape"),
    Gone(f"{_FRAMEWORK}.ops.enter_eager_name_scope", "tf.name_scope"),
    Gone(f"{_FRAMEWORK}.ops.register_dense_tensor_like_type", "tf.experimental.ExtensionType"),
    Gone("tensorflow.python.layers.utils.object_list_uid", "id() of each object"),
    Gone(f"{_OPS}.math_ops.compare_and_bitpack", "tf.greater with tf.bitwise"),
    Gone(f"{_OPS}.variables.AbstractVariable", "tf.Variable"),
    Gone(f"{_OPS}.variables.AbstractVariableMetaclass", "tf.Variable"),
    Gone(
        "tensorflow.python.training.training.enable_mixed_precision_graph_rewrite",
        "tf.compat.v1.mixed_precision.enable_mixed_precision_graph_rewrite",
    ),
    # TensorFlow itself looks here for the batch normalization that tf-slim uses.
    Alias("tf_keras.legacy_tf_layers", "tf_keras.src.legacy_tf_layers", "tf.keras.layers"),
)
