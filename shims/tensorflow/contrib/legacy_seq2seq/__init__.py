"""`tf.contrib.legacy_seq2seq`: unrolled sequence models, on lists with one tensor per time step."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.legacy_seq2seq"
_MODULE = f"{_NAME}.python.ops.seq2seq"
_TODAY = "tf.keras.layers.RNN with tf.keras.layers.Attention"
_SOURCES = [f"{__name__}._{file}" for file in ("decoders", "losses", "models")]

SHIMS = [
    Package(_NAME, _SOURCES, _TODAY),
    Package(_MODULE, _SOURCES, _TODAY),
    Alias(f"{_MODULE}._extract_argmax_and_embed", f"{__name__}._decoders:feed_argmax", _TODAY),
    Alias(f"{_MODULE}.Linear", ".tensorflow.contrib.rnn._linear:Linear", "tf.keras.layers.Dense"),
]
