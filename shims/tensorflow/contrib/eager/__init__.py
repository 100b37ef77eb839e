"""`tf.contrib.eager`. Most of it has become core TensorFlow's, some under other names."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, Package, moved

from tf1compat._tf import eager

__all__ = ["Iterator", "defun", "list_devices"]


class Iterator(eager.iterator_class()):  # type: ignore[misc]
    """Yields the elements of a dataset, under eager execution."""

    def __init__(self, dataset: tf.data.Dataset) -> None:
        if not tf.executing_eagerly():
            raise RuntimeError(
                "tfe.Iterator needs eager execution; in a graph, use make_one_shot_iterator"
            )
        super().__init__(dataset)


def defun(
    func: Any = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
) -> Any:
    """`tf.function`, with its earlier parameters."""
    return tf.function(
        func,
        input_signature,
        autograph,
        experimental_autograph_options=experimental_autograph_options,
        reduce_retracing=experimental_relax_shapes,
    )


def list_devices() -> list[str]:
    """The full name of each device."""
    return eager.device_names()


_NAME = "tensorflow.contrib.eager"
_PYTHON = "tensorflow.python"
_IN_CORE = {
    "tensorflow.compat.v1": """GradientTape TensorSpec custom_gradient enable_eager_execution
        executing_eagerly function in_eager_mode=executing_eagerly py_func=py_function""",
    "tensorflow.compat.v1:train": "Checkpoint",
    f"{_PYTHON}.eager.backprop": """gradients_function implicit_gradients=implicit_grad
        implicit_value_and_gradients=implicit_val_and_grad
        value_and_gradients_function=val_and_grad_function""",
    f"{_PYTHON}.eager.context": """ASYNC SYNC DEVICE_PLACEMENT_EXPLICIT DEVICE_PLACEMENT_SILENT
        DEVICE_PLACEMENT_WARN async_clear_error async_wait execution_mode num_gpus
        set_execution_mode""",
    f"{_PYTHON}.framework.ops": "run=eager_run",
    f"{_PYTHON}.ops.resource_variable_ops": "Variable=ResourceVariable",
    f"{_PYTHON}.ops.template": "make_template=make_template_internal",
    f"{_PYTHON}.ops.variable_scope": "EagerVariableStore",
    f"{_PYTHON}.trackable.autotrackable": "Checkpointable=AutoTrackable",
}
_CALLBACKS = "errstate inf_callback inf_nan_callback nan_callback seterr"
_TODAY = "tf.GradientTape, tf.function and tf.train.Checkpoint"

SHIMS = [
    Package(_NAME, [__name__, f"{__name__}._checkpoints"], _TODAY),
    Alias(f"{_NAME}.Network", f"{__name__}._network:Network", "tf.keras.Model"),
    Alias(f"{_NAME}.Sequential", f"{__name__}._network:Sequential", "tf.keras.Sequential"),
    Package(f"{_NAME}.metrics", [f"{__name__}._metrics"], "tf.keras.metrics"),
    *(alias for source, names in _IN_CORE.items() for alias in moved(_NAME, source, names)),
    *(Gone(f"{_NAME}.{name}", "tf.debugging.enable_check_numerics") for name in _CALLBACKS.split()),
]
