"""The feature columns whose values are ids."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from tf1compat._tf import api_modules
from tf1compat._tf.columns import CategoricalColumn, DenseColumn

from ..ops.sparse_feature_cross_op import sparse_feature_cross
from ._tensors import as_sparse, to_sparse, with_rank


class LookupConfig(NamedTuple):
    """A vocabulary, as a file or as keys."""

    vocabulary_file: str | None
    keys: tuple[Any, ...] | None
    num_oov_buckets: int
    vocab_size: int
    default_value: int


@dataclasses.dataclass(frozen=True)
class SparseColumn(CategoricalColumn):
    """Ids from one feature: the integers themselves, their hashes, or places in a vocabulary."""

    column_name: str
    combiner: str
    dtype: tf.DType
    bucket_size: int | None = None
    is_integerized: bool = False
    hash_keys: tuple[tuple[int, int], ...] | None = None
    lookup_config: LookupConfig | None = None

    name = property(lambda self: self.column_name)
    config = property(lambda self: {self.column_name: tf.VarLenFeature(self.dtype)})
    length = property(lambda self: self.num_buckets)

    @property
    def num_buckets(self) -> int:
        lookup: Any = self.lookup_config
        return self.bucket_size or lookup.vocab_size + lookup.num_oov_buckets

    @property
    def order(self) -> str:
        if self.lookup_config:
            kind = "Keys" if self.lookup_config.keys else "Vocabulary"
        else:
            kind = "Integerized" if self.is_integerized else "Hashed"
        return f"SparseColumn{kind}({self.column_name!r})"

    def transform(self, inputs: Any) -> tf.SparseTensor:
        feature = as_sparse(inputs.get(self.column_name))
        if self.hash_keys:
            text = _as_text(feature.values)
            hashes = [
                tf.string_to_hash_bucket_strong(text, self.bucket_size, k) for k in self.hash_keys
            ]
            return tf.sparse_concat(1, [feature.with_values(ids) for ids in hashes])
        return feature.with_values(self._ids(feature.values))

    def _ids(self, values: tf.Tensor) -> tf.Tensor:
        if self.is_integerized:
            return values % self.bucket_size
        if self.lookup_config is None:
            return tf.string_to_hash_bucket_fast(_as_text(values), self.bucket_size)
        file, keys, spare, size, default = self.lookup_config
        tables = api_modules.lookup_ops()
        if file:
            table = tables.index_table_from_file(file, spare, size, default, name="lookup")
            return table.lookup(_as_text(values))
        dtype = tf.string if self.dtype == tf.string else tf.int64
        table = tables.index_table_from_tensor(keys, 0, default, dtype=dtype, name="lookup")
        return table.lookup(tf.cast(values, dtype) if values.dtype.is_integer else values)


@dataclasses.dataclass(frozen=True)
class WeightedSparseColumn(CategoricalColumn):
    """Ids, with a weight for each from another feature."""

    sparse_id_column: Any
    weight_column_name: str
    dtype: tf.DType

    name = property(lambda s: f"{s.sparse_id_column.name}_weighted_by_{s.weight_column_name}")
    combiner = property(lambda self: self.sparse_id_column.combiner)
    lookup_config = property(lambda self: self.sparse_id_column.lookup_config)
    length = num_buckets = property(lambda self: self.sparse_id_column.length)

    @property
    def config(self) -> dict[str, Any]:
        weights = {self.weight_column_name: tf.VarLenFeature(self.dtype)}
        return {**self.sparse_id_column.config, **weights}

    @property
    def order(self) -> str:
        return f"WeightedSparseColumn({self.sparse_id_column.order}, {self.weight_column_name!r})"

    def transform(self, inputs: Any) -> tuple[tf.SparseTensor, tf.SparseTensor]:
        weights = inputs.get(self.weight_column_name)
        if not isinstance(weights, tf.SparseTensor):
            weights = to_sparse(with_rank(weights, 2), 0)
        return inputs.get(self.sparse_id_column), tf.cast(weights, tf.float32)

    def ids_and_weights(self, inputs: Any) -> tuple[tf.SparseTensor, tf.SparseTensor]:
        return inputs.get(self)


@dataclasses.dataclass(frozen=True)
class BucketizedColumn(CategoricalColumn, DenseColumn):
    """The ranges that numbers fall in: ids for a linear model, and one-hot for a network."""

    source_column: Any
    boundaries: tuple[float, ...]

    combiner = "sum"
    name = property(lambda self: f"{self.source_column.name}_bucketized")
    config = property(lambda self: self.source_column.config)
    order = property(lambda self: f"BucketizedColumn({self.source_column.name!r})")
    length = property(lambda self: len(self.boundaries) + 1)
    width = num_buckets = property(lambda self: self.length * self.source_column.dimension)

    def transform(self, inputs: Any) -> tf.Tensor:
        numbers = inputs.get(self.source_column)
        return tf.raw_ops.Bucketize(input=numbers, boundaries=list(map(float, self.boundaries)))

    def ids_and_weights(self, inputs: Any) -> tuple[tf.SparseTensor, None]:
        # Each of the source's dimensions has ids of its own.
        offsets = self.length * tf.range(self.source_column.dimension)
        return to_sparse(with_rank(inputs.get(self), 2) + offsets, -1), None

    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        if rank != 2:
            raise ValueError(f"A bucketized column cannot be a sequence: {self.name}")
        return tf.reshape(tf.one_hot(inputs.get(self), self.length), [-1, self.width])


@dataclasses.dataclass(frozen=True)
class CrossedColumn(CategoricalColumn):
    """The hashes of the combinations of other columns' values."""

    columns: tuple[Any, ...]
    hash_bucket_size: int
    hash_key: int | None
    combiner: str
    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None

    name = property(lambda self: "_X_".join(sorted(column.name for column in self.columns)))
    config = property(lambda s: {k: v for column in s.columns for k, v in column.config.items()})
    order = property(lambda s: f"CrossedColumn({', '.join(column.order for column in s.columns)})")
    length = num_buckets = property(lambda self: self.hash_bucket_size)

    def transform(self, inputs: Any) -> tf.SparseTensor:
        parts = self._parts(inputs)
        return sparse_feature_cross(parts, True, self.hash_bucket_size, "cross", self.hash_key)

    def _parts(self, inputs: Any) -> list[Any]:
        """What is crossed: buckets, and the raw values of sparse columns, not their ids."""
        parts = []
        for column in self.columns:
            if isinstance(column, CrossedColumn):
                parts += column._parts(inputs)
            elif isinstance(column, BucketizedColumn):
                parts.append(column.ids_and_weights(inputs)[0])
            else:
                parts.append(with_rank(inputs.get(column.name), 2))
        return parts


def _as_text(values: tf.Tensor) -> tf.Tensor:
    return tf.as_string(values) if values.dtype.is_integer else values
