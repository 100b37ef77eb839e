"""`tf.contrib.cudnn_rnn`, in ordinary ops that need no GPU."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.cudnn_rnn"
_OPS = f"{_NAME}.python.ops.cudnn_rnn_ops"
_TODAY = "tf.keras.layers.LSTM, tf.keras.layers.GRU or tf.keras.layers.SimpleRNN"
_SHARED = [f"{__name__}._cells", f"{__name__}._checkpoints"]

SHIMS = [
    Package(_NAME, [f"{__name__}._layers", *_SHARED], _TODAY),
    # Its classes have the names of the layers, but leave the parameters to their caller.
    Package(_OPS, [f"{__name__}._ops", *_SHARED], _TODAY),
    Alias(f"{_NAME}.python.layers.cudnn_rnn._CudnnRNN", f"{__name__}._layers:_CudnnRNN", _TODAY),
]
