"""`tf.contrib.slim`, from tf-slim."""

from tf1compat.shims._core import Alias, Package

SHIMS = [
    Package("tensorflow.contrib.slim", ["tf_slim", ".tensorflow.contrib.layers"], "tf_slim"),
    Alias("tensorflow.contrib.slim.nets", "tf_slim.nets"),
    Package("tensorflow.contrib.slim.python.slim", ["tf_slim"], "tf_slim"),
    Alias("tensorflow.contrib.slim.python.slim.data", "tf_slim.data"),
    Alias("tensorflow.contrib.slim.python.slim.nets", "tf_slim.nets"),
]
