"""Names from before TF 1.0. A call that was valid on TF 1.15 keeps the meaning it had."""

from tf1compat.shims._core import Alias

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

# Each of these also had a name that starts with `batch_`.
_BATCH_OPS = (
    "cholesky", "cholesky_solve", "fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d",
    "matrix_band_part", "matrix_determinant", "matrix_diag", "matrix_diag_part", "matrix_inverse",
    "matrix_set_diag", "matrix_solve", "matrix_solve_ls", "matrix_transpose",
    "matrix_triangular_solve", "self_adjoint_eig", "self_adjoint_eigvals", "svd",
)  # fmt: skip

SHIMS = [
    *(
        Alias(f"tensorflow.{old}", f"tensorflow.compat.v1:{new}", f"tf.compat.v1.{new}")
        for old, new in {**_RENAMED, **{f"batch_{op}": op for op in _BATCH_OPS}}.items()
    ),
    Alias(
        "tensorflow.RegisterShape",
        ".tensorflow.python.framework:RegisterShape",
        "SetShapeFn, in C++",
    ),
]
