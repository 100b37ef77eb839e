"""The hooks for early stopping, which had left `tf.contrib.estimator` by TF 1.15."""

from tf1compat.shims._core import Alias

_HOOKS = """make_early_stopping_hook stop_if_higher_hook stop_if_lower_hook stop_if_no_decrease_hook
    stop_if_no_increase_hook"""

SHIMS = [
    Alias(
        f"tensorflow.contrib.estimator.{name}",
        f"tensorflow.compat.v1:estimator.experimental.{name}",
        "tf.keras.callbacks.EarlyStopping",
    )
    for name in _HOOKS.split()
]
