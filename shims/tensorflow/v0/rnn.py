"""The recurrent models that moved from core TensorFlow to contrib in TF 1.0."""

from tf1compat.shims._core import Alias

_RNN = ".tensorflow.contrib.rnn"
_SEQ2SEQ = "tensorflow.compat.v1:contrib.legacy_seq2seq"
_CELL_MODULES = ("tensorflow.nn.rnn_cell", "tensorflow.python.ops.rnn_cell")
SHIMS = [
    *(
        Alias(f"{module}.{name}", f"{_RNN}._wrappers:{name}", "tf.keras.layers")
        for module in _CELL_MODULES
        for name in ("EmbeddingWrapper", "InputProjectionWrapper", "OutputProjectionWrapper")
    ),
    *(
        Alias(name, _SEQ2SEQ, "tf.keras.layers.RNN with tf.keras.layers.Attention")
        for name in ("tensorflow.nn.seq2seq", "tensorflow.python.ops.seq2seq")
    ),
]
