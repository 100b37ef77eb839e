"""`tf.contrib.rnn`: the cells of `tf.nn.rnn_cell`, and the wrappers that only contrib had."""

from tf1compat.shims._core import Alias, Package, moved

_NAME = "tensorflow.contrib.rnn"
_NN = "tensorflow.compat.v1:nn"
_CELLS = [f"{__name__}.python.ops.rnn", f"{_NN}.rnn_cell"]
SHIMS = [
    Package(_NAME, _CELLS, "tf.keras.layers.RNN and its cells"),
    Package(f"{_NAME}.python.ops.core_rnn_cell", _CELLS, "tf.keras.layers.RNN and its cells"),
    Alias(f"{_NAME}.LayerRNNCell", "tf_keras.src.layers.rnn.legacy_cells:LayerRNNCell"),
    *moved(_NAME, _NN, "static_bidirectional_rnn static_rnn static_state_saving_rnn"),
]
