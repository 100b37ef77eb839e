"""`tf.contrib.keras`, which is `tf.keras`."""

from tf1compat.shims._core import Alias, Package

_KERAS = "tensorflow.compat.v1:keras"
_TODAY = "keras, or tf_keras in graph mode"
SHIMS = [
    Package("tensorflow.contrib.keras", [_KERAS], _TODAY),
    Alias("tensorflow.contrib.keras.api.keras", _KERAS, _TODAY),
    Alias("tensorflow.contrib.keras.python.keras", "tensorflow.python.keras", _TODAY),
]
