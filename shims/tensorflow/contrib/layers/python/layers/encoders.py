"""`embed_sequence` and `bow_encoder`: word ids as learned vectors."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._tensors import to_sparse
from .embedding_ops import embedding_lookup_unique


def embed_sequence(
    ids: tf.Tensor,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: bool | None = None,
) -> tf.Tensor:
    """Looks `ids` up in the variable "embeddings". `unique` fetches each distinct row once."""
    if not (reuse or (vocab_size and embed_dim)):
        raise ValueError(f"vocab_size ({vocab_size}) and embed_dim ({embed_dim}) are both needed")
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
        table = _embeddings(shape, initializer, regularizer, trainable)
        return (embedding_lookup_unique if unique else tf.nn.embedding_lookup)(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: bool | None = None,
) -> tf.Tensor:
    """The mean embedding of each row of `ids`. With `sparse_lookup`, id 0 is padding."""
    if not (vocab_size and embed_dim):
        raise ValueError(f"vocab_size ({vocab_size}) and embed_dim ({embed_dim}) are both needed")
    is_sparse = isinstance(ids, tf.SparseTensor)
    if is_sparse and not sparse_lookup:
        raise TypeError("ids is a SparseTensor, which needs sparse_lookup=True")
    with tf.variable_scope(scope, "bow_encoder", reuse=reuse):
        table = _embeddings([vocab_size, embed_dim], initializer, regularizer, trainable)
        if not sparse_lookup:
            return tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1)
        words = ids if is_sparse else to_sparse(tf.convert_to_tensor(ids), 0)
        return tf.nn.safe_embedding_lookup_sparse(table, words, combiner="mean", default_id=0)


def _embeddings(shape: Any, initializer: Any, regularizer: Any, trainable: bool) -> Any:
    import tf_slim  # Slow, and scripts import this module without using it.

    return tf_slim.model_variable(
        "embeddings", shape, initializer=initializer, regularizer=regularizer, trainable=trainable
    )


SHIMS = [
    Alias("tensorflow.contrib.layers.python.layers.encoders", __name__, "tf.keras.layers.Embedding")
]
