"""`tf.contrib`: from tf-slim, tf-keras and core TensorFlow where they have the same thing."""

from tf1compat.shims._core import Gone, Package

# What to use for the modules that have no shim. A file for one of them takes precedence.
_REPLACEMENTS = {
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

SHIMS = [
    Package("tensorflow.contrib", [], "core TensorFlow, Keras or tf_slim"),
    *(Gone(f"tensorflow.contrib.{name}", today) for name, today in _REPLACEMENTS.items()),
]
