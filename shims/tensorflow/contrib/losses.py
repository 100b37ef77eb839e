"""`tf.contrib.losses`, from tf-slim."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.losses"
SHIMS = [
    Package(_NAME, ["tf_slim.losses"], "tf.compat.v1.losses"),
    Package(f"{_NAME}.python.losses", ["tf_slim.losses.loss_ops"], "tf.compat.v1.losses"),
    Alias(f"{_NAME}.python.losses.loss_ops", "tf_slim.losses.loss_ops"),
    Alias(f"{_NAME}.python.metric_learning.metric_loss_ops", "tf_slim.losses.metric_learning"),
]
