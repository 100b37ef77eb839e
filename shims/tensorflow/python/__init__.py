"""Names under `tensorflow.python` that TF 1.15 had, and where each lives now."""

from tf1compat.shims._core import Alias, Gone, moved

_NAME = "tensorflow.python"
_V1 = "tensorflow.compat.v1"
SHIMS = [
    Alias(
        f"{_NAME}.estimator",
        "tensorflow_estimator.python.estimator",
        "Keras: Model.fit, evaluate, predict and export",
    ),
    *moved(f"{_NAME}.pywrap_tensorflow", f"{_V1}:train", "NewCheckpointReader"),
    *moved(
        f"{_NAME}.pywrap_tensorflow", f"{_NAME}.training.py_checkpoint_reader", "CheckpointReader"
    ),
    *moved(f"{_NAME}.tools.freeze_graph", _V1, "MetaGraphDef"),
    *moved(f"{_NAME}.training.training", f"{_V1}:train", "do_quantize_training_on_graphdef"),
    Gone(
        f"{_NAME}.training.training.enable_mixed_precision_graph_rewrite",
        "tf.compat.v1.mixed_precision.enable_mixed_precision_graph_rewrite",
    ),
    *moved(f"{_NAME}.util.nest", f"{_V1}:nest", "is_sequence=is_nested"),
]
