"""`tf.contrib`: from tf-slim, tf-keras and core TensorFlow where they have the same thing."""

from .._kinds import Alias, Gone, Package, moved

_V1 = "tensorflow.compat.v1"
_ARG_SCOPE = "tf_slim.ops.arg_scope"
_FRAMEWORK_OPS = (_ARG_SCOPE, "tf_slim.ops.variables", "tf_slim.ops.framework_ops")
_CELLS = ("._contrib.rnn", f"{_V1}:nn.rnn_cell")
_TRAINING = "tf_slim.training"


def _package(name: str, replacement: str, *sources: str) -> Package:
    return Package(f"tensorflow.contrib.{name}", sources, replacement)


def _module(name: str, target: str, replacement: str = "") -> Alias:
    return Alias(f"tensorflow.contrib.{name}", target, replacement or target.replace(":", "."))


def _from_core(package: str, home: str, names: str) -> list[Alias]:
    return moved(f"tensorflow.contrib.{package}", home, names)


_SLIM = (
    _package("slim", "tf_slim", "tf_slim", "._contrib.layers"),
    _module("slim.nets", "tf_slim.nets"),
    _package("slim.python.slim", "tf_slim", "tf_slim"),
    _module("slim.python.slim.data", "tf_slim.data"),
    _module("slim.python.slim.nets", "tf_slim.nets"),
    _package("layers", "tf_slim or tf.keras.layers", "tf_slim.layers", "._contrib.layers"),
    _module("layers.python.layers", "tf_slim.layers"),
    _module("layers.python.ops.bucketization_op", "tf_slim.layers.bucketization_op"),
    _module("layers.python.ops.sparse_ops", "tf_slim.layers.sparse_ops"),
    *_from_core("layers", f"{_V1}:nn", "safe_embedding_lookup_sparse"),
    _package("losses", "tf.compat.v1.losses", "tf_slim.losses"),
    _package("losses.python.losses", "tf.compat.v1.losses", "tf_slim.losses.loss_ops"),
    _module("losses.python.losses.loss_ops", "tf_slim.losses.loss_ops"),
    _module("losses.python.metric_learning.metric_loss_ops", "tf_slim.losses.metric_learning"),
    _package("metrics", "tf.compat.v1.metrics", "tf_slim.metrics"),
    _module("metrics.python.metrics.classification", "tf_slim.metrics.classification"),
    _module("metrics.python.ops.histogram_ops", "tf_slim.metrics.histogram_ops"),
    _module("metrics.python.ops.metric_ops", "tf_slim.metrics.metric_ops"),
    _module("metrics.python.ops.set_ops", f"{_V1}:sets"),
    *_from_core("metrics", f"{_V1}:sets", "set_difference set_intersection set_size set_union"),
    *_from_core("metrics", _V1, "confusion_matrix"),
)

_FRAMEWORK = (
    _package("framework", "tf_slim or core TensorFlow", *_FRAMEWORK_OPS),
    _package("framework.python.ops", "tf_slim", *_FRAMEWORK_OPS),
    # As an attribute, this name is the function; only an import reaches the module.
    _package("framework.python.ops.arg_scope", _ARG_SCOPE, _ARG_SCOPE),
    _module("framework.python.ops.ops", "tf_slim.ops.framework_ops"),
    _module("framework.python.ops.variables", "tf_slim.ops.variables"),
    _module(
        "framework.python.framework.checkpoint_utils",
        "tensorflow.python.training.checkpoint_utils",
        "tf.train.load_checkpoint",
    ),
    _module("framework.nest", "tensorflow.python.util.nest", "tf.nest"),
    *_from_core(
        "framework",
        _V1,
        """TensorSpec argsort assert_same_float_dtype assert_scalar is_tensor sort
        convert_to_tensor_or_sparse_tensor reduce_sum_n=add_n""",
    ),
    *_from_core(
        "framework",
        f"{_V1}:train",
        "init_from_checkpoint list_variables load_checkpoint load_variable",
    ),
    *_from_core(
        "framework",
        "tensorflow.python.framework.smart_cond",
        "smart_case smart_cond smart_constant_value",
    ),
    *_from_core(
        "framework", "tensorflow.python.framework.ops", "prepend_name_scope strip_name_scope"
    ),
    *_from_core(
        "framework",
        "tensorflow.python.util.deprecation",
        "deprecated deprecated_arg_values deprecated_args",
    ),
)

_RNN = (
    _package("rnn", "tf.keras.layers.RNN and its cells", *_CELLS),
    _package("rnn.python.ops.core_rnn_cell", "tf.keras.layers.RNN and its cells", *_CELLS),
    _module("rnn.python.ops.rnn", "._contrib.rnn", "tf.keras.layers.Bidirectional"),
    _module("rnn.LayerRNNCell", "tf_keras.src.layers.rnn.legacy_cells:LayerRNNCell"),
    *_from_core("rnn", f"{_V1}:nn", "static_bidirectional_rnn static_rnn static_state_saving_rnn"),
)

_TRAIN = (
    _package(
        "training",
        "tf_slim.training",
        f"{_TRAINING}.training",
        f"{_TRAINING}.evaluation",
    ),
    _module("training.HParams", "._contrib.hparam:HParams", "a dataclass"),
    _module("training.parse_values", "._contrib.hparam:parse_values", "argparse"),
    _module("training.bucket", "._contrib.bucket_ops:bucket", "Dataset.group_by_window"),
    _module(
        "training.bucket_by_sequence_length",
        "._contrib.bucket_ops:bucket_by_sequence_length",
        "Dataset.bucket_by_sequence_length",
    ),
    _module("training.python.training.bucket_ops", "._contrib.bucket_ops", "tf.data"),
    _module("training.python.training.evaluation", f"{_TRAINING}.evaluation"),
    _module("training.python.training.hparam", "._contrib.hparam", "a dataclass"),
    _module("training.python.training.training", f"{_TRAINING}.training"),
)

_OTHERS = (
    _package("data", "tf.data", "._contrib.data", f"{_V1}:data.experimental"),
    _package("distributions", "tensorflow_probability", f"{_V1}:distributions"),
    _package("image", "the image layers of tf.keras.layers", "._contrib.image"),
    _package("keras", "keras, or tf_keras in graph mode", f"{_V1}:keras"),
    _module("keras.api.keras", f"{_V1}:keras", "keras, or tf_keras in graph mode"),
    _package("learn", "tf.keras"),
    _module("learn.python.learn.datasets.mnist", "._mnist", "keras.datasets.mnist"),
    _package("lookup", "tf.lookup", "._contrib.lookup", "tensorflow.python.ops.lookup_ops"),
    _package("opt", "tf.keras.optimizers", "._contrib.opt"),
    _package("signal", "tf.signal", f"{_V1}:signal"),
    _package("tensorboard", "tensorboard"),
    _module("tensorboard.plugins.projector", "tensorboard.plugins.projector"),
    _package("util", "core TensorFlow"),
    *_from_core("util", _V1, "constant_value=get_static_value make_ndarray make_tensor_proto"),
    *_from_core(
        "util",
        "tensorflow.python.framework.meta_graph",
        "ops_used_by_graph_def stripped_op_list_for_graph",
    ),
)

_GONE = {
    "cudnn_rnn": "tf.keras.layers.LSTM or GRU",
    "distribute": "tf.distribute",
    "eager": "TensorFlow 2 without tf1compat",
    "ffmpeg": "tf.audio or tensorflow_io",
    "graph_editor": "tf.import_graph_def with input_map",
    "legacy_seq2seq": "tf.keras.layers.RNN with tf.keras.layers.Attention",
    "quantize": "tensorflow_model_optimization",
    "seq2seq": "tf.keras.layers.RNN with tf.keras.layers.Attention",
    "session_bundle": "tf.saved_model",
    "summary": "tf.summary",
    "tensor_forest": "tensorflow_decision_forests",
    "tfprof": "tf.compat.v1.profiler",
    "tpu": "tf.distribute.TPUStrategy",
}

SHIMS = (
    Package("tensorflow.contrib", (), "core TensorFlow, Keras or tf_slim"),
    *_SLIM,
    *_FRAMEWORK,
    *_RNN,
    *_TRAIN,
    *_OTHERS,
    *(Gone(f"tensorflow.contrib.{name}", replacement) for name, replacement in _GONE.items()),
)
