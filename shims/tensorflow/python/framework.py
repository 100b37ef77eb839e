"""Names that `tensorflow.python.framework` has moved or dropped."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Gone, moved


def scalar() -> tf.TensorShape:
    """The shape of a scalar."""
    return tf.TensorShape([])


def vector(length: int | None) -> tf.TensorShape:
    """The shape of a vector."""
    return tf.TensorShape([length])


def matrix(rows: int | None, cols: int | None) -> tf.TensorShape:
    """The shape of a matrix."""
    return tf.TensorShape([rows, cols])


def RegisterShape(op_type: str) -> Callable[[Any], Any]:
    """A decorator for a Python shape function. As on TF 1.15, only the C++ one is ever called."""
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be a string, not {op_type!r}")
    return lambda shape_function: shape_function


_NAME = "tensorflow.python.framework"
_V1 = "tensorflow.compat.v1"
SHIMS = [
    *moved(f"{_NAME}.graph_util", f"{_V1}:graph_util", "convert_variables_to_constants"),
    *moved(f"{_NAME}.graph_util_impl", f"{_V1}:graph_util", "convert_variables_to_constants"),
    *moved(
        f"{_NAME}.ops",
        _V1,
        """Tensor IndexedSlices convert_to_tensor_or_indexed_slices enable_tensor_equality
        disable_tensor_equality register_tensor_conversion_function""",
    ),
    *moved(
        f"{_NAME}.ops",
        f"{_NAME}.indexed_slices",
        """IndexedSlicesValue convert_n_to_tensor_or_indexed_slices
        internal_convert_to_tensor_or_indexed_slices
        internal_convert_n_to_tensor_or_indexed_slices""",
    ),
    *moved(f"{_NAME}.ops", f"{_NAME}.stack", "default_session _default_session_stack"),
    *moved(f"{_NAME}.ops", f"{_NAME}.tensor_conversion", "convert_to_tensor_v2"),
    Alias(f"{_NAME}.ops.RegisterShape", RegisterShape, "SetShapeFn, in C++"),
    Gone(f"{_NAME}.ops.enter_eager_name_scope", "tf.name_scope"),
    Gone(f"{_NAME}.ops.register_dense_tensor_like_type", "tf.experimental.ExtensionType"),
    Alias(f"{_NAME}.tensor_shape.scalar", scalar, "tf.TensorShape([])"),
    Alias(f"{_NAME}.tensor_shape.vector", vector, "tf.TensorShape([length])"),
    Alias(f"{_NAME}.tensor_shape.matrix", matrix, "tf.TensorShape([rows, cols])"),
    *moved(
        f"{_NAME}.tensor_util",
        "tensorflow.python.ops.shape_util",
        "shape_tensor maybe_set_static_shape",
    ),
]
