"""`tf.contrib.signal`, from core TensorFlow."""

from tf1compat.shims._core import Package

SHIMS = [Package("tensorflow.contrib.signal", ["tensorflow.compat.v1:signal"], "tf.signal")]
