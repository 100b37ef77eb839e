"""Public names of TF 1.15 that `tf.compat.v1` has lost or changed."""

from .._kinds import Alias, Wrap

_KERAS = "tf_keras.api._v1.keras"

SHIMS = (
    Alias("tensorflow.keras", _KERAS, "tf_keras"),
    Alias("tensorflow.layers", f"{_KERAS}.__internal__.legacy.layers", "tf.keras.layers"),
    Alias(
        "tensorflow.nn.rnn_cell",
        f"{_KERAS}.__internal__.legacy.rnn_cell",
        "the cells of tf.keras.layers",
    ),
    Wrap("tensorflow.name_scope", "._name_scope:accept_values_second", "tf.name_scope(name)"),
)
