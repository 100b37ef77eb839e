"""`tf.contrib`: from tf-slim, tf-keras and core TensorFlow where they have the same thing."""

from tf1compat.shims._core import Alias, Gone, Package

_NAME = "tensorflow.contrib"

# The packages whose names were core TensorFlow's too, so that the manifest finds them.
_IN_CORE = {
    "autograph": "tf.autograph",
    "batching": "tf.nondifferentiable_batch_function",
    "cluster_resolver": "tf.distribute.cluster_resolver",
    "compiler": "tf.function with jit_compile",
    "deprecated": "tf.summary",
    "hooks": "tf.profiler.experimental",
    "proto": "tf.io.decode_proto and tf.io.encode_proto",
    "quantization": "tf.quantization",
    "staging": "tf.data.Dataset.prefetch",
    "stateless": "the stateless functions of tf.random",
}

# The packages that had left contrib before TF 1.15.
_MOVED = {
    "linalg": ("tensorflow.compat.v1:linalg", "tf.linalg"),
    "lite": ("tensorflow.compat.v1:lite", "tf.lite"),
    "nccl": ("tensorflow.python.ops.nccl_ops", "tf.distribute.NcclAllReduce"),
}

# What to use for the packages that have no shim. A file for one of them takes precedence.
_REPLACEMENTS = {
    "boosted_trees": "tensorflow_decision_forests",
    "constrained_optimization": "tensorflow_constrained_optimization",
    "copy_graph": "tf.import_graph_def",
    "ffmpeg": "tf.audio for WAV files, and the ffmpeg program to convert others,",
    "integrate": "scipy.integrate",
    "kafka": "tensorflow_io",
    "mixed_precision": "tf.compat.v1.mixed_precision",
    "model_pruning": "tensorflow_model_optimization",
    "quantize": "tensorflow_model_optimization",
    "session_bundle": "tf.saved_model",
    "tensor_forest": "tensorflow_decision_forests",
}

SHIMS = [
    Package(_NAME, [], "core TensorFlow, Keras or tf_slim"),
    *(Package(f"{_NAME}.{name}", [], today) for name, today in _IN_CORE.items()),
    *(Alias(f"{_NAME}.{name}", target, today) for name, (target, today) in _MOVED.items()),
    *(Gone(f"{_NAME}.{name}", today) for name, today in _REPLACEMENTS.items()),
]
