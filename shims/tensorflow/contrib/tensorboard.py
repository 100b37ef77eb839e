"""`tf.contrib.tensorboard`, from TensorBoard."""

from tf1compat.shims._core import Alias, Package

SHIMS = [
    Package("tensorflow.contrib.tensorboard", [], "tensorboard"),
    Alias("tensorflow.contrib.tensorboard.plugins.projector", "tensorboard.plugins.projector"),
]
