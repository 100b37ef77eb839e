"""`tf.contrib.layers`: tf-slim's layers, and the parts that tf-slim left out."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias, Package, moved

__all__ = ["create_feature_spec_for_parsing", "embed_sequence", "real_valued_column"]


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
    import tf_slim  # Slow, and many scripts import this module without using it.

    if not (reuse or (vocab_size and embed_dim)):
        raise ValueError(f"vocab_size ({vocab_size}) and embed_dim ({embed_dim}) are both needed")
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = tf_slim.model_variable(
            "embeddings",
            [vocab_size, embed_dim] if vocab_size and embed_dim else None,
            initializer=initializer,
            regularizer=regularizer,
            trainable=trainable,
        )
        if not unique:
            return tf.nn.embedding_lookup(table, ids)
        distinct, positions = tf.unique(tf.reshape(ids, [-1]))
        rows = tf.nn.embedding_lookup(table, distinct)
        return tf.gather(rows, tf.reshape(positions, tf.shape(ids)))


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: tf.DType = tf.float32,
    normalizer: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> Any:
    """A `tf.feature_column.numeric_column` of `dimension` numbers."""
    return tf.feature_column.numeric_column(
        column_name, (dimension,), default_value, dtype, normalizer
    )


def create_feature_spec_for_parsing(feature_columns: Iterable[Any]) -> dict[str, Any]:
    """The `features` argument of `tf.parse_example` for a collection or dictionary of columns."""
    columns = feature_columns.values() if isinstance(feature_columns, dict) else feature_columns
    return tf.feature_column.make_parse_example_spec(columns)


_NAME = "tensorflow.contrib.layers"
SHIMS = [
    Package(_NAME, ["tf_slim.layers", __name__], "tf_slim or tf.keras.layers"),
    Alias(f"{_NAME}.python.layers", "tf_slim.layers"),
    Alias(f"{_NAME}.python.ops.bucketization_op", "tf_slim.layers.bucketization_op"),
    Alias(f"{_NAME}.python.ops.sparse_ops", "tf_slim.layers.sparse_ops"),
    *moved(_NAME, "tensorflow.compat.v1:nn", "safe_embedding_lookup_sparse"),
]
