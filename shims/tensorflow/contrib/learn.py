"""The MNIST reader of `tf.contrib.learn`."""

from tf1compat.shims._core import Alias, Package

SHIMS = [
    Package("tensorflow.contrib.learn", [], "tf.keras"),
    Alias(
        "tensorflow.contrib.learn.python.learn.datasets.mnist",
        ".tensorflow.examples.tutorials.mnist.input_data",
        "keras.datasets.mnist",
    ),
]
