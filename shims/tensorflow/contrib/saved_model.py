"""The reader of `tf.contrib.saved_model`, from core TensorFlow's tools."""

from tf1compat.shims._core import Package, moved

_NAME = "tensorflow.contrib.saved_model"
SHIMS = [
    Package(_NAME, [], "tf.saved_model"),
    *moved(
        f"{_NAME}.python.saved_model.reader",
        "tensorflow.python.tools.saved_model_utils",
        "get_saved_model_tag_sets read_saved_model",
    ),
]
