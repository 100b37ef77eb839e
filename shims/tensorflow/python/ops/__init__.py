"""Names that the modules of `tensorflow.python.ops` have moved or dropped."""

from tf1compat.shims._core import Gone, moved

_V1 = "tensorflow.compat.v1"
_OPS = "tensorflow.python.ops"
_CELLS = "tensorflow.python.keras.layers.legacy_rnn.rnn_cell_impl"

# Old module -> today's module -> names. "old=new" is a name that changed as well.
_MOVED = {
    "array_ops": {_V1: "stack unstack", f"{_OPS}.tensor_getitem_override": "_slice_helper"},
    "control_flow_ops": {
        _V1: "Assert case cond switch_case while_loop",
        "tensorflow.compat.v2": "case_v2=case cond_for_tf_v2=cond while_loop_v2=while_loop",
    },
    "functional_ops": {f"{_OPS}.gen_functional_ops": "partitioned_call"},
    "gen_math_ops": {f"{_V1}:math": "bessel_i0e bessel_i1e"},
    "math_ops": {
        f"{_V1}:math": "bessel_i0e bessel_i1e bincount_v1=bincount",
        f"{_V1}:raw_ops": "BesselI0e BesselI1e",
    },
    "nn": {
        f"{_V1}:nn": """bidirectional_dynamic_rnn dynamic_rnn raw_rnn static_rnn
            static_state_saving_rnn l2_normalize_v2=l2_normalize""",
    },
    "nn_impl": {
        f"{_V1}:nn": "compute_average_loss scale_regularization_loss l2_normalize_v2=l2_normalize",
    },
    "random_ops": {_V1: "random_crop"},
    "rnn_cell": {_CELLS: "ASSERT_LIKE_RNNCELL_ERROR_REGEXP"},
    "rnn_cell_impl": {_CELLS: "ASSERT_LIKE_RNNCELL_ERROR_REGEXP"},
    "standard_ops": {
        _V1: "is_variable_initialized random_crop stack unstack VariableV1=Variable",
    },
    "variable_scope": {
        _V1: """disable_resource_variables enable_resource_variables resource_variables_enabled
            variable=Variable""",
        f"{_OPS}.ref_variable": "default_variable_creator",
        f"{_OPS}.resource_variable_ops": "default_variable_creator_v2",
    },
    "variables": {
        _V1: "is_variable_initialized VariableV1=Variable",
        f"{_OPS}.ref_variable": "default_variable_creator RefVariable",
    },
}  # fmt: skip

SHIMS = [
    *(
        alias
        for old_module, sources in _MOVED.items()
        for source, names in sources.items()
        for alias in moved(f"{_OPS}.{old_module}", source, names)
    ),
    Gone(f"{_OPS}.math_ops.compare_and_bitpack", "tf.greater with tf.bitwise"),
    Gone(f"{_OPS}.variables.AbstractVariable", "tf.Variable"),
    Gone(f"{_OPS}.variables.AbstractVariableMetaclass", "tf.Variable"),
]
