"""`sparse_feature_cross`: each row's combinations of several features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY = 0xDECAFCAFFE
_GOLDEN_RATIO = 0x9E3779B97F4A7800 - 2**64


def sparse_feature_cross(
    inputs: Sequence[Any],
    hashed_output: bool = False,
    num_buckets: int = 0,
    name: str | None = None,
    hash_key: int | None = None,
) -> tf.SparseTensor:
    """Crosses dense and sparse matrices, as strings such as "a_X_b" or as hashes.

    With a `hash_key`, the hashes are those of `tf.sparse.cross_hashed`. Without one they are
    contrib's older ones, on which the checkpoints of its crossed columns depend.
    """
    if not isinstance(inputs, list) or not all(map(tf.is_tensor, inputs)):
        raise TypeError(f"inputs must be a list of Tensors and SparseTensors, not {inputs!r}")
    if not hashed_output:
        return tf.sparse.cross(inputs, name)
    if hash_key:
        return tf.sparse.cross_hashed(inputs, num_buckets, hash_key, name)
    with tf.name_scope(name, "SparseFeatureCross"):
        # TensorFlow's kernels take the sparse inputs first.
        features = [_as_integers(x) for x in sorted(inputs, key=lambda x: isinstance(x, tf.Tensor))]
        row_count = features[0].nrows()
        rows = tf.range(row_count)
        hashes = tf.fill([row_count], tf.constant(SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY, tf.int64))
        for feature in features:
            additions = tf.gather(feature, rows)
            rows, hashes = (tf.gather(x, additions.value_rowids()) for x in (rows, hashes))
            hashes = _combine(hashes, additions.values)
        limit = tf.constant(num_buckets or tf.int64.max, tf.uint64)
        ids = tf.bitcast(tf.bitcast(hashes, tf.uint64) % limit, tf.int64)
        return tf.RaggedTensor.from_value_rowids(ids, rows, row_count).to_sparse()


def _as_integers(matrix: Any) -> tf.RaggedTensor:
    if isinstance(matrix, tf.SparseTensor):
        ragged = tf.RaggedTensor.from_value_rowids(
            matrix.values, matrix.indices[:, 0], matrix.dense_shape[0]
        )
    else:
        ragged = tf.RaggedTensor.from_tensor(matrix)
    if ragged.dtype == tf.string:
        return ragged.with_values(tf.bitcast(tf.fingerprint(ragged.values), tf.int64))
    return tf.cast(ragged, tf.int64)


def _combine(hashes: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """Boost's hash_combine on 64 bits, with a shift that keeps the sign."""
    ten, four = tf.constant(10, tf.int64), tf.constant(4, tf.int64)
    mixed = tf.bitwise.left_shift(hashes, ten) + tf.bitwise.right_shift(hashes, four)
    return tf.bitwise.bitwise_xor(hashes, values + _GOLDEN_RATIO + mixed)


SHIMS = [
    Alias(
        "tensorflow.contrib.layers.python.ops.sparse_feature_cross_op",
        __name__,
        "tf.sparse.cross or tf.sparse.cross_hashed",
    )
]
