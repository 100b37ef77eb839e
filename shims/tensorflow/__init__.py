"""Public names of TF 1.x that `tf.compat.v1` has lost or changed."""

from __future__ import annotations

from typing import Any

from tf1compat.shims import _keras
from tf1compat.shims._core import Alias, Gone, Patch, Wrap, record


def accept_values_second(stock: type) -> type:
    """A `name_scope` that takes a list of tensors where `default_name` belongs, as before 1.13."""

    class name_scope(stock):
        __doc__ = stock.__doc__

        def __init__(self, name: str | None, default_name: Any = None, values: Any = None) -> None:
            if isinstance(default_name, list | tuple) and isinstance(values, str | None):
                record("tensorflow.name_scope")
                default_name, values = values, default_name
            super().__init__(name, default_name, values)

    return name_scope


def name_local_job() -> None:
    """Lets `create_local_server` call its job "local" again, for `tf.device("/job:local")`."""
    import tensorflow.compat.v2 as tf

    def create_local_server(config: Any = None, start: bool = True) -> Any:
        """A cluster of one server, in this process."""
        record("tensorflow.train.Server.create_local_server")
        cluster = {"local": ["localhost:0"]}
        return tf.distribute.Server(cluster, protocol="grpc", config=config, start=start)

    tf.distribute.Server.create_local_server = staticmethod(create_local_server)


_KERAS = "tf_keras.api._v1.keras"
_LEGACY = f"{_KERAS}.__internal__.legacy"
SHIMS = [
    Alias("tensorflow.keras", _KERAS, "keras, or tf_keras in graph mode"),
    Alias("tensorflow.keras.__version__", "tf_keras:__version__", "keras.__version__"),
    # These two are declared here, so that a process that stays on TF2 keeps both packages.
    Patch("keras", _keras.share_keras, "Keras 3, or tf_keras in graph mode"),
    Patch("tensorflow.python.keras", _keras.share_python_keras, "keras, or tf_keras in graph mode"),
    Alias("tensorflow.layers", f"{_LEGACY}.layers", "tf.keras.layers"),
    Alias("tensorflow.nn.rnn_cell", f"{_LEGACY}.rnn_cell", "the cells of tf.keras.layers"),
    Wrap("tensorflow.name_scope", accept_values_second, "tf.name_scope(name)"),
    Alias(
        "tensorflow.pywrap_tensorflow",
        "tensorflow.python.pywrap_tensorflow",
        "tf.train.load_checkpoint",
    ),
    Patch(
        "tensorflow.train.Server.create_local_server",
        name_local_job,
        'the same call, with tf.device("/job:localhost")',
    ),
    Gone("tensorflow.config.experimental_list_devices", "tf.config.list_logical_devices"),
    *(
        Gone(f"tensorflow.data.experimental.{name}", "the TensorFlow Profiler")
        for name in ("StatsAggregator", "StatsOptions", "bytes_produced_stats", "latency_stats")
    ),
]
