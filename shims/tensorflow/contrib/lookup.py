"""`tf.contrib.lookup`: core TensorFlow's tables, under contrib's names and arguments."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

from tf1compat._tf import api_modules

__all__ = [
    "MutableDenseHashTable",
    "index_table_from_tensor",
    "index_to_string",
    "index_to_string_table_from_tensor",
    "string_to_index",
    "string_to_index_table_from_file",
    "string_to_index_table_from_tensor",
]

_lookup_ops = api_modules.lookup_ops()


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: Any = _lookup_ops.FastHashSpec,
    dtype: tf.DType = tf.string,
    name: str | None = None,
) -> Any:
    """A table from each entry of `mapping` to its position."""
    return _lookup_ops.index_table_from_tensor(
        mapping, num_oov_buckets, default_value, hasher_spec, dtype, name
    )


def string_to_index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: Any = _lookup_ops.FastHashSpec,
    name: str | None = None,
) -> Any:
    """`index_table_from_tensor` for strings."""
    return index_table_from_tensor(mapping, num_oov_buckets, default_value, hasher_spec, name=name)


def index_to_string_table_from_tensor(
    mapping: Any, default_value: str = "UNK", name: str | None = None
) -> Any:
    """A table from each position in `mapping` to its entry."""
    return _lookup_ops.index_to_string_table_from_tensor(mapping, default_value, name)


def string_to_index(
    tensor: tf.Tensor, mapping: Any, default_value: int = -1, name: str | None = None
) -> tf.Tensor:
    """The position of each string of `tensor` in `mapping`."""
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(
    tensor: tf.Tensor, mapping: Any, default_value: str = "UNK", name: str | None = None
) -> tf.Tensor:
    """The entry of `mapping` at each position in `tensor`."""
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)


MutableDenseHashTable = _lookup_ops.DenseHashTable
string_to_index_table_from_file = _lookup_ops.index_table_from_file


SHIMS = [Package("tensorflow.contrib.lookup", [__name__, _lookup_ops.__name__], "tf.lookup")]
