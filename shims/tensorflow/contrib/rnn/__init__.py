"""`tf.contrib.rnn`: the cells of `tf.nn.rnn_cell`, and those that only contrib had."""

from tf1compat.shims._core import Alias, Package, moved

_NAME = "tensorflow.contrib.rnn"
_OPS = f"{_NAME}.python.ops"
_NN = "tensorflow.compat.v1:nn"
_TODAY = "tf.keras.layers.RNN and its cells"
_FILES = (
    "wrappers",
    "stacks",
    "block",
    "fused",
    "normalized",
    "lstm_variants",
    "light",
    "frequency",
)
_CELLS = [f"{_NN}.rnn_cell", *(f"{__name__}._{file}" for file in _FILES)]

SHIMS = [
    Package(_NAME, _CELLS, _TODAY),
    Alias(f"{_NAME}.LayerRNNCell", f"{__name__}._base:LayerRNNCell", _TODAY),
    *moved(_NAME, _NN, "static_bidirectional_rnn static_rnn static_state_saving_rnn"),
    *(
        Alias(f"{_NAME}.{name}", f"{__name__}._base:{name}", "tf.transpose and tf.shape")
        for name in ("best_effort_input_batch_size", "transpose_batch_time")
    ),
    *(
        Alias(f"{_OPS}.rnn_cell.{name}", f"{__name__}._normalized:{name}", _TODAY)
        for name in ("LayerNormLSTMCell", "WeightNormLSTMCell")
    ),
    # The second module held the cells of `tf.nn.rnn_cell` in TF 1.0 and 1.1.
    *(
        shim
        for module in (f"{_OPS}.core_rnn_cell", f"{_OPS}.core_rnn_cell_impl")
        for shim in (
            Package(module, _CELLS[:2], _TODAY),
            Alias(f"{module}._linear", f"{__name__}._linear:linear", "tf.keras.layers.Dense"),
            Alias(f"{module}._Linear", f"{__name__}._linear:Linear", "tf.keras.layers.Dense"),
        )
    ),
]
