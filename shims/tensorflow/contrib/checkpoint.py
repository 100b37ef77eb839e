"""`tf.contrib.checkpoint`, as far as core TensorFlow has it."""

from tf1compat.shims._core import Package, moved

_NAME = "tensorflow.contrib.checkpoint"
_IN_CORE = {
    "tensorflow.python.checkpoint.checkpoint": "capture_dependencies object_metadata",
    "tensorflow.python.checkpoint.util": "list_objects",
    "tensorflow.python.trackable.base": "CheckpointableBase=Trackable",
    "tensorflow.python.trackable.data_structures": "List Mapping NoDependency",
}
SHIMS = [
    Package(_NAME, [], "tf.train.Checkpoint"),
    *(alias for source, names in _IN_CORE.items() for alias in moved(_NAME, source, names)),
]
