"""Private names of `rnn_cell_impl` that custom cells imported, up to TF 1.7."""

from tf1compat.shims._core import Alias

_NAME = "tensorflow.python.ops.rnn_cell_impl"
_RNN = ".tensorflow.contrib.rnn"
SHIMS = [
    Alias(f"{_NAME}._linear", f"{_RNN}._linear:linear", "tf.keras.layers.Dense"),
    Alias(f"{_NAME}._Linear", f"{_RNN}._linear:Linear", "tf.keras.layers.Dense"),
    Alias(f"{_NAME}._like_rnncell", f"{_RNN}._base:is_cell", f"{_NAME}.assert_like_rnncell"),
    Alias(f"{_NAME}._RNNCell", f"{_NAME}:RNNCell"),
]
