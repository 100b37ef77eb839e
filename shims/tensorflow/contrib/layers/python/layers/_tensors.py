"""Brings features into the ranks and the sparse form that feature columns work on."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf


def with_rank(tensor: Any, rank: int) -> Any:
    """The tensor with its last dimensions merged, or with one added, so that it has `rank`."""
    if tensor is None:
        return None
    tensor = tf.convert_to_tensor_or_sparse_tensor(tensor)
    if tensor.shape.rank == rank:
        return tensor
    if tensor.shape.rank is not None and tensor.shape.rank < rank - 1:
        raise ValueError(f"A feature of rank {rank - 1} or more is needed here, not {tensor}")
    sizes = tf.shape(tensor, out_type=tf.int64)
    merged = tf.concat([sizes[: rank - 1], [tf.reduce_prod(sizes[rank - 1 :])]], 0)
    merged.set_shape([rank])
    if isinstance(tensor, tf.SparseTensor):
        return tf.sparse_reshape(tensor, merged)
    known = tensor.shape[: rank - 1].concatenate([tensor.shape[rank - 1 :].num_elements()])
    return tf.ensure_shape(tf.reshape(tensor, merged), known)


def as_sparse(feature: Any) -> tf.SparseTensor:
    """A sparse feature as it is, or a dense one as a sparse matrix without its "" or -1."""
    if isinstance(feature, tf.SparseTensor):
        return feature
    matrix = with_rank(feature, 2)
    return to_sparse(matrix, "" if matrix.dtype == tf.string else -1)


def to_sparse(dense: tf.Tensor, missing: Any) -> tf.SparseTensor:
    """The entries that differ from `missing`."""
    indices = tf.where(tf.not_equal(dense, missing))
    return tf.SparseTensor(
        indices, tf.gather_nd(dense, indices), tf.shape(dense, out_type=tf.int64)
    )


def model_variable(
    name: str, shape: Any, initializer: Any, collections: Any, trainable: bool
) -> Any:
    """A float32 variable, in the given collections besides those of a model's variables."""
    keys = {*(collections or ()), tf.GraphKeys.GLOBAL_VARIABLES, tf.GraphKeys.MODEL_VARIABLES}
    return tf.get_variable(name, shape, tf.float32, initializer, None, trainable, sorted(keys))
