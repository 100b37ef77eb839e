"""The feature columns that give a network its numbers."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf.columns import DenseColumn, NumericColumn

from ._tensors import model_variable, with_rank
from .embedding_ops import scattered_embedding_lookup_sparse


class RealValuedColumn(DenseColumn, NumericColumn):
    """Numbers. It is a `tf.feature_column.numeric_column` too, and has that one's fields."""

    name = column_name = property(lambda self: self.key)
    dimension = width = property(lambda self: self.shape[0])
    normalizer = property(lambda self: self.normalizer_fn)
    order = property(lambda self: f"RealValuedColumn({self.key},")

    @property
    def config(self) -> dict[str, Any]:
        default = None if self.default_value is None else list(self.default_value)
        return {self.key: tf.FixedLenFeature([self.dimension], self.dtype, default)}

    def transform(self, inputs: Any) -> tf.Tensor:
        feature = inputs.get(self.key)
        if isinstance(feature, tf.SparseTensor):
            raise ValueError(f"The real-valued column {self.key!r} needs a dense feature")
        return tf.cast(self.normalizer(feature) if self.normalizer else feature, tf.float32)

    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        # As in TF 1.15, the feature's own width counts, and `dimension` only serves for parsing.
        return with_rank(inputs.get(self), rank)


@dataclasses.dataclass(frozen=True)
class OneHotColumn(DenseColumn):
    """For each id, how often a row has it, or the sum of its weights."""

    sparse_id_column: Any

    name = property(lambda self: f"{self.sparse_id_column.name}_one_hot")
    config = property(lambda self: self.sparse_id_column.config)
    order = property(lambda self: f"OneHotColumn({self.sparse_id_column.order})")
    length = width = property(lambda self: self.sparse_id_column.num_buckets)

    def transform(self, inputs: Any) -> Any:
        return inputs.get(self.sparse_id_column)

    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        ids, weights = _ids_and_weights(self, inputs, rank)
        hot = tf.one_hot(tf.sparse_tensor_to_dense(ids, -1), self.length)
        if weights is not None:
            # The weights follow the order of the ids, whatever their own indices are.
            hot *= tf.sparse_tensor_to_dense(ids.with_values(weights.values))[..., tf.newaxis]
        return tf.ensure_shape(tf.reduce_sum(hot, rank - 1), [None] * (rank - 1) + [self.length])


@dataclasses.dataclass(frozen=True)
class EmbeddingColumn(DenseColumn):
    """A learned vector for each id, combined over the ids of a row."""

    sparse_id_column: Any
    dimension: int
    combiner: str
    initializer: Any = dataclasses.field(compare=False)
    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None
    max_norm: float | None
    trainable: bool
    shared_embedding_name: str | None = None

    config = property(lambda self: self.sparse_id_column.config)
    order = property(lambda self: f"EmbeddingColumn({self.sparse_id_column.order}, {self.name})")
    length = property(lambda self: self.sparse_id_column.num_buckets)
    width = property(lambda self: self.dimension)

    @property
    def name(self) -> str:
        kind = "shared_embedding" if self.shared_embedding_name else "embedding"
        return f"{self.sparse_id_column.name}_{kind}"

    def transform(self, inputs: Any) -> Any:
        return inputs.get(self.sparse_id_column)

    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        table = self._table(collections, trainable and self.trainable)
        load_weights(self, table)
        ids, weights = _ids_and_weights(self, inputs, rank)
        return tf.nn.safe_embedding_lookup_sparse(
            table, ids, weights, self.combiner, max_norm=self.max_norm
        )

    def _table(self, collections: Any, trainable: bool) -> Any:
        shape, name = [self.length, self.dimension], self.shared_embedding_name
        if name is None:
            return model_variable("weights", shape, self.initializer, collections, trainable)
        # The first of the sharing columns makes the variable, in its own scope.
        made = tf.get_collection_ref(f"SHARED_EMBEDDING_COLLECTION_{name.upper()}")
        if not made:
            made.append(model_variable(name, shape, self.initializer, collections, trainable))
        if made[0].get_shape() != shape:
            raise ValueError(f"The embedding {name} has shape {made[0].get_shape()}, not {shape}")
        return made[0]


@dataclasses.dataclass(frozen=True)
class ScatteredEmbeddingColumn(DenseColumn):
    """An embedding of raw strings, whose components are hashed into `size` weights."""

    column_name: str
    size: int
    dimension: int
    hash_key: int
    combiner: str
    initializer: Any

    name = property(lambda self: f"{self.column_name}_scattered_embedding")
    config = property(lambda self: {self.column_name: tf.VarLenFeature(tf.string)})
    order = property(lambda self: f"ScatteredEmbeddingColumn({self.column_name},")
    width = property(lambda self: self.dimension)

    def transform(self, inputs: Any) -> Any:
        return inputs.get(self.column_name)

    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        if rank != 2:
            raise ValueError(f"A scattered embedding cannot be a sequence: {self.name}")
        weights = model_variable("weights", [self.size], self.initializer, collections, trainable)
        return scattered_embedding_lookup_sparse(
            weights, inputs.get(self), self.dimension, self.combiner, hash_key=self.hash_key
        )


def load_weights(column: Any, variable: Any) -> None:
    """Initializes a column's variable from the checkpoint that the column names, if any."""
    if checkpoint := getattr(column, "ckpt_to_load_from", None):
        target = variable if isinstance(variable, tf.Variable) else list(variable)
        tf.train.init_from_checkpoint(checkpoint, {column.tensor_name_in_ckpt: target})


def _ids_and_weights(column: Any, inputs: Any, rank: int) -> tuple[Any, Any]:
    # A pipeline may have transformed the outer column, and left out the raw feature.
    source = column.sparse_id_column
    ids, weights = source.ids_and_weights({source: inputs.get(column)})
    return with_rank(ids, rank), with_rank(weights, rank)
