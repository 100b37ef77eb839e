"""Public names of TF 1.15, outside `tf.contrib`, that `tf.compat.v1` has lost or changed."""

from .._kinds import Alias, Gone, Package, Patch, Wrap

_KERAS = "tf_keras.api._v1.keras"
_LEGACY = f"{_KERAS}.__internal__.legacy"

SHIMS = (
    Alias("tensorflow.keras", _KERAS, "keras, or tf_keras in graph mode"),
    Alias("tensorflow.keras.__version__", "tf_keras:__version__", "keras.__version__"),
    Alias("tensorflow.layers", f"{_LEGACY}.layers", "tf.keras.layers"),
    Alias("tensorflow.nn.rnn_cell", f"{_LEGACY}.rnn_cell", "the cells of tf.keras.layers"),
    Wrap("tensorflow.name_scope", "._name_scope:accept_values_second", "tf.name_scope(name)"),
    Alias(
        "tensorflow.pywrap_tensorflow",
        "tensorflow.python.pywrap_tensorflow",
        "tf.train.load_checkpoint",
    ),
    Patch(
        "tensorflow.train.Server.create_local_server",
        "._testing:name_local_job",
        'the same call, with tf.device("/job:localhost")',
        after="tensorflow",
    ),
    Package("tensorflow.examples", (), "tensorflow_datasets or keras.datasets"),
    Alias("tensorflow.examples.tutorials.mnist.input_data", "._mnist", "keras.datasets.mnist"),
    Gone("tensorflow.config.experimental_list_devices", "tf.config.list_logical_devices"),
    *(
        Gone(f"tensorflow.data.experimental.{name}", "the TensorFlow Profiler")
        for name in ("StatsAggregator", "StatsOptions", "bytes_produced_stats", "latency_stats")
    ),
)
