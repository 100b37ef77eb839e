"""`tf.contrib.metrics`, from tf-slim and core TensorFlow."""

from tf1compat.shims._core import Alias, Package, moved

_NAME = "tensorflow.contrib.metrics"
_SETS = "tensorflow.compat.v1:sets"
SHIMS = [
    Package(_NAME, ["tf_slim.metrics"], "tf.compat.v1.metrics"),
    Alias(f"{_NAME}.python.metrics.classification", "tf_slim.metrics.classification"),
    Alias(f"{_NAME}.python.ops.histogram_ops", "tf_slim.metrics.histogram_ops"),
    Alias(f"{_NAME}.python.ops.metric_ops", "tf_slim.metrics.metric_ops"),
    Alias(f"{_NAME}.python.ops.set_ops", _SETS),
    *moved(_NAME, _SETS, "set_difference set_intersection set_size set_union"),
    *moved(_NAME, "tensorflow.compat.v1", "confusion_matrix"),
]
