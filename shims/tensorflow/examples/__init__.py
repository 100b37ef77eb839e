"""`tensorflow.examples`, of which only the MNIST reader has a shim."""

from tf1compat.shims._core import Package

SHIMS = [Package("tensorflow.examples", [], "tensorflow_datasets or keras.datasets")]
