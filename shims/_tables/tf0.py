"""Names and forms of call from before TF 1.0."""

from .._kinds import Alias, Gone, Patch, Wrap

# Old name: the name on TF 1.15.
_RENAMED = {
    "mul": "multiply",
    "sub": "subtract",
    "neg": "negative",
    "inv": "reciprocal",
    "complex_abs": "abs",
    "list_diff": "setdiff1d",
    "listdiff": "setdiff1d",
    "tensor_summary": "summary.tensor_summary",
    "merge_summary": "summary.merge",
    "merge_all_summaries": "summary.merge_all",
    "train.SummaryWriter": "summary.FileWriter",
    "train.SummaryWriterCache": "summary.FileWriterCache",
    "train.SyncReplicasOptimizerV2": "train.SyncReplicasOptimizer",
    "image.per_image_whitening": "image.per_image_standardization",
    "nn.deconv2d": "nn.conv2d_transpose",
    "nn.rnn": "nn.static_rnn",
    "nn.bidirectional_rnn": "nn.static_bidirectional_rnn",
    "nn.state_saving_rnn": "nn.static_state_saving_rnn",
    "flags.FlagsError": "flags.Error",
}

# The ordinary ops took over from their `batch_` twins.
_BATCH_OPS = (
    "cholesky", "cholesky_solve", "fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d",
    "matrix_band_part", "matrix_determinant", "matrix_diag", "matrix_diag_part", "matrix_inverse",
    "matrix_set_diag", "matrix_solve", "matrix_solve_ls", "matrix_transpose",
    "matrix_triangular_solve", "self_adjoint_eig", "self_adjoint_eigvals", "svd",
)  # fmt: skip

# Old name: (its module in `_tf0`, what to use today).
_REWRITTEN = {
    "pack": ("ops", "tf.stack"),
    "unpack": ("ops", "tf.unstack"),
    "select": ("ops", "tf.where"),
    "batch_matmul": ("ops", "tf.matmul"),
    "concat_v2": ("ops", "tf.concat"),
    "split_v": ("ops", "tf.split"),
    "scalar_summary": ("summaries", "tf.summary.scalar"),
    "histogram_summary": ("summaries", "tf.summary.histogram"),
    "image_summary": ("summaries", "tf.summary.image"),
    "audio_summary": ("summaries", "tf.summary.audio"),
}

# Name: (its wrapper in `_tf0`, what to use today).
_BY_KEYWORD = "labels= and logits="
_WRAPPED = {
    "concat": ("arguments:concat", "tf.concat(values, axis)"),
    "split": ("arguments:split", "tf.split(value, num_or_size_splits, axis)"),
    "reverse": ("arguments:reverse", "tf.reverse(tensor, axis)"),
    "image.resize_images": ("arguments:resize_images", "tf.image.resize(images, size)"),
    "nn.softmax_cross_entropy_with_logits": ("arguments:softmax_cross_entropy", _BY_KEYWORD),
    "nn.sigmoid_cross_entropy_with_logits": ("arguments:sigmoid_cross_entropy", _BY_KEYWORD),
    "nn.sparse_softmax_cross_entropy_with_logits": (
        "arguments:sparse_softmax_cross_entropy",
        _BY_KEYWORD,
    ),
    "nn.nce_loss": ("arguments:sampled_loss", "labels= and inputs="),
    "nn.sampled_softmax_loss": ("arguments:sampled_loss", "labels= and inputs="),
    "map_fn": ("map_fn:restore_errors", "tf.sparse.map_values"),
    **{
        f"flags.DEFINE_{kind}": (
            f"flags:define_{kind}",
            "an unused name, and a default of the right type",
        )
        for kind in ("bool", "boolean", "float", "integer", "string")
    },
}

# Name: (its patch in `_tf0`, what to use today).
_PATCHED = {
    "SparseTensor": ("classes:patch_sparse_tensor", "dense_shape="),
    "SparseTensorValue": ("classes:patch_sparse_tensor_value", "dense_shape"),
    "TensorArray": ("classes:patch_tensor_array", "TensorArray.stack and unstack"),
    "zeros_initializer": ("classes:patch_zeros_initializer", "tf.zeros(shape)"),
    "ones_initializer": ("classes:patch_ones_initializer", "tf.ones(shape)"),
    "test.TestCase": ("classes:patch_test_case", "assertEqual, assertRegex and their kin"),
    "flags.FLAGS": ("flags:patch_flags", "absl.flags, with FLAGS.flag_values_dict()"),
}

SHIMS = (
    *(
        Alias(f"tensorflow.{old}", f"tensorflow.compat.v1:{new}", f"tf.compat.v1.{new}")
        for old, new in {**_RENAMED, **{f"batch_{op}": op for op in _BATCH_OPS}}.items()
    ),
    *(
        Alias(f"tensorflow.{name}", f"._tf0.{module}:{name}", today)
        for name, (module, today) in _REWRITTEN.items()
    ),
    *(
        Wrap(f"tensorflow.{name}", f"._tf0.{wrapper}", today)
        for name, (wrapper, today) in _WRAPPED.items()
    ),
    *(
        Patch(f"tensorflow.{name}", f"._tf0.{patch}", today, after="tensorflow")
        for name, (patch, today) in _PATCHED.items()
    ),
    *(
        Alias(f"tensorflow.nn.rnn_cell.{name}", f"._contrib.rnn:{name}", "tf.keras.layers")
        for name in ("EmbeddingWrapper", "InputProjectionWrapper", "OutputProjectionWrapper")
    ),
    Alias("tensorflow.nn.rnn_cell._linear", "._tf0.ops:linear", "tf.keras.layers.Dense"),
    Alias("tensorflow.RegisterShape", "._python:RegisterShape", "SetShapeFn, in C++"),
    Gone("tensorflow.nn.seq2seq", "tf.keras.layers.RNN with tf.keras.layers.Attention"),
)
