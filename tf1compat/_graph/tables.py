"""Copies a graph's hash table into eager mode."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf


def is_static(table: tf.Operation) -> bool:
    """Whether an initializer fills the table once and for all, so that a copy stays true."""
    return table.type == "HashTableV2"


def contents(table: tf.Operation) -> tuple[tf.Tensor, tf.Tensor]:
    """The table's keys and values, to fetch once its initializer has run."""
    key_dtype, value_dtype = _dtypes(table)
    with table.graph.as_default():
        keys, values = tf.raw_ops.LookupTableExportV2(
            table_handle=table.outputs[0], Tkeys=key_dtype, Tvalues=value_dtype
        )
    return keys, values


def eager_copy(table: tf.Operation, keys: Any, values: Any) -> tf.lookup.StaticHashTable:
    """A table of the fetched contents, which lives as long as its handle does."""
    key_dtype, value_dtype = _dtypes(table)
    initializer = tf.lookup.KeyValueTensorInitializer(keys, values, key_dtype, value_dtype)
    unused = "" if value_dtype == tf.string else 0  # Each lookup op brings its own default.
    return tf.lookup.StaticHashTable(initializer, unused, experimental_is_anonymous=True)


def _dtypes(table: tf.Operation) -> tuple[tf.DType, tf.DType]:
    return table.get_attr("key_dtype"), table.get_attr("value_dtype")
