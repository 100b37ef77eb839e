"""Old constructor arguments and method names.

The classes are changed in place, because `isinstance` and serialisation depend on their identity.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Patch, record

# Python 3.12 removed these from `unittest`.
_ASSERTIONS = {
    "assert_": "assertTrue",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertNotEquals": "assertNotEqual",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRegexpMatches": "assertRegex",
}


def patch_sparse_tensor() -> None:
    """`SparseTensor(shape=)`."""
    tf.SparseTensor.__init__ = _accept_shape(tf.SparseTensor.__init__, "SparseTensor")


def patch_sparse_tensor_value() -> None:
    """`SparseTensorValue(shape=)` and its `.shape`."""
    value = tf.SparseTensorValue
    value.__new__ = staticmethod(_accept_shape(value.__new__, "SparseTensorValue"))
    value.shape = value.dense_shape


def _accept_shape(constructor: Callable, name: str) -> Callable:
    @functools.wraps(constructor)
    def construct(*args: Any, **kwargs: Any) -> Any:
        if "shape" in kwargs and "dense_shape" not in kwargs:
            record(f"tensorflow.{name}")
            kwargs["dense_shape"] = kwargs.pop("shape")
        return constructor(*args, **kwargs)

    return construct


def patch_zeros_initializer() -> None:
    """`zeros_initializer(shape)`, which was a function that returned a tensor."""
    _accept_shape_first(tf.zeros_initializer, tf.zeros, "zeros_initializer")


def patch_ones_initializer() -> None:
    """`ones_initializer(shape)`, which was a function that returned a tensor."""
    _accept_shape_first(tf.ones_initializer, tf.ones, "ones_initializer")


def _accept_shape_first(initializer: Any, fill: Callable, name: str) -> None:
    def old(shape: Any, dtype: Any = tf.float32, partition_info: Any = None) -> tf.Tensor:
        record(f"tensorflow.{name}")
        return fill(shape, dtype)  # Every partition of a constant is the same.

    def create(cls: type, *args: Any, **kwargs: Any) -> Any:
        has_shape = args and isinstance(args[0], list | tuple | tf.TensorShape | tf.Tensor)
        return old(*args, **kwargs) if has_shape or "shape" in kwargs else object.__new__(cls)

    initializer.__new__ = staticmethod(create)


def patch_tensor_array() -> None:
    """`TensorArray.pack` and `unpack`."""
    _add_methods(tf.TensorArray, "TensorArray", {"pack": "stack", "unpack": "unstack"})


def patch_test_case() -> None:
    """The old names of assertions, on `tf.test.TestCase`."""
    _add_methods(tf.test.TestCase, "test.TestCase", _ASSERTIONS)


def _add_methods(cls: type, name: str, renamed: dict[str, str]) -> None:
    def forward(self: Any, new: str, /, *args: Any, **kwargs: Any) -> Any:
        record(f"tensorflow.{name}")
        return getattr(self, new)(*args, **kwargs)

    for old, new in renamed.items():
        if not hasattr(cls, old):
            setattr(cls, old, functools.partialmethod(forward, new))


SHIMS = [
    Patch("tensorflow.SparseTensor", patch_sparse_tensor, "dense_shape="),
    Patch("tensorflow.SparseTensorValue", patch_sparse_tensor_value, "dense_shape"),
    Patch("tensorflow.TensorArray", patch_tensor_array, "TensorArray.stack and unstack"),
    Patch("tensorflow.zeros_initializer", patch_zeros_initializer, "tf.zeros(shape)"),
    Patch("tensorflow.ones_initializer", patch_ones_initializer, "tf.ones(shape)"),
    Patch("tensorflow.test.TestCase", patch_test_case, "assertEqual, assertRegex and their kin"),
]
