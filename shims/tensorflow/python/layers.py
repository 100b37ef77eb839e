"""Names that `tensorflow.python.layers` has moved or dropped."""

from __future__ import annotations

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, moved


def static_shape(x: tf.Tensor | None) -> tuple[int | None, ...] | None:
    """The static shape of `x` as a tuple, or None where even the rank is unknown."""
    if x is None or x.shape.rank is None:
        return None
    return tuple(x.shape.as_list())


_LAYERS = "tensorflow.python.layers.layers"
_UTILS = "tensorflow.python.layers.utils"
SHIMS = [
    *moved(_LAYERS, "tensorflow.compat.v1:layers", "BatchNormalization batch_normalization"),
    *moved(_LAYERS, "tensorflow.compat.v1:layers", "InputSpec"),
    *moved(_UTILS, "tensorflow.python.keras.utils.tf_utils", "get_reachable_from_inputs"),
    Alias(f"{_UTILS}.static_shape", static_shape, "Tensor.shape"),
    Gone(f"{_UTILS}.object_list_uid", "id() of each object"),
]
