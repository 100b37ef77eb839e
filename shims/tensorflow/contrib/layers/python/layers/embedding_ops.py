"""The embedding lookups that only `tf.contrib.layers` had."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ..ops.sparse_feature_cross_op import sparse_feature_cross

safe_embedding_lookup_sparse = tf.nn.safe_embedding_lookup_sparse

_SEGMENT_OPS = {
    "sum": tf.sparse_segment_sum,
    "mean": tf.sparse_segment_mean,
    "sqrtn": tf.sparse_segment_sqrt_n,
}


def embedding_lookup_unique(
    params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None
) -> tf.Tensor:
    """`tf.nn.embedding_lookup`, which fetches each distinct row once."""
    with tf.name_scope(name, "EmbeddingLookupUnique", [ids]):
        ids = tf.convert_to_tensor(ids)
        distinct, positions = tf.unique(tf.reshape(ids, [-1]))
        positions = tf.ensure_shape(tf.reshape(positions, tf.shape(ids)), ids.shape)
        return tf.gather(tf.nn.embedding_lookup(params, distinct, partition_strategy), positions)


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> tf.Tensor:
    """Embeds values with no vocabulary: component i of v is `params[hash(i, v)]`.

    This is the weight sharing of Chen et al., "Compressing Neural Networks with the Hashing Trick".
    """
    if dimension <= 0:
        raise ValueError(f"An embedding needs at least one component, but dimension is {dimension}")
    parts = [params] if isinstance(params, tf.Tensor | tf.Variable) else list(params)
    with tf.name_scope(name, "scattered_embedding_lookup", [values]):
        values = tf.convert_to_tensor(values)
        column = tf.reshape(values, [-1, 1])
        components = tf.tile([tf.range(dimension)], [tf.size(column), 1])
        size = sum(part.shape.with_rank(1).num_elements() for part in parts)
        ids = sparse_feature_cross([components, column], True, size, hash_key=hash_key).values
        found = tf.nn.embedding_lookup(parts, ids, "div")
        found = tf.reshape(found, tf.concat([tf.shape(values), [dimension]], 0))
        return tf.ensure_shape(found, values.shape.concatenate([dimension]))


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: tf.SparseTensor,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> tf.Tensor:
    """Combines each row's `scattered_embedding_lookup`. An empty row holds `default_value`."""
    if not isinstance(sparse_values, tf.SparseTensor):
        raise TypeError(f"This lookup takes a SparseTensor, and got {sparse_values!r}")
    if (combiner or "mean") not in _SEGMENT_OPS:
        raise ValueError(f"Unknown combiner {combiner!r}: choose among {list(_SEGMENT_OPS)}")
    if default_value is None:
        # Unlikely values. They decide which weights an empty row gets, so they are TF 1.15's.
        is_text = sparse_values.dtype == tf.string
        default_value = "6ZxWzWOHxZ" if is_text else 1288896567
    with tf.name_scope(name, "scattered_embedding_lookup_sparse"):
        filled, _ = tf.sparse_fill_empty_rows(sparse_values, default_value)
        distinct, positions = tf.unique(filled.values)
        found = scattered_embedding_lookup(params, distinct, dimension, hash_key=hash_key)
        rows = tf.cast(filled.indices[:, 0], tf.int32)
        return _SEGMENT_OPS[combiner or "mean"](found, positions, rows)


SHIMS = [
    Alias(
        "tensorflow.contrib.layers.python.layers.embedding_ops", __name__, "tf.nn.embedding_lookup"
    )
]
