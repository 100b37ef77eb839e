"""contrib's feature columns: the functions that make them, and check their arguments.

They differ from `tf.feature_column`'s in their variables' names, their order in an input layer,
their initial values and the hashes of their crosses. Core's layers and estimators take them too.
"""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._dense_columns import (
    EmbeddingColumn,
    OneHotColumn,
    RealValuedColumn,
    ScatteredEmbeddingColumn,
)
from ._sparse_columns import (
    BucketizedColumn,
    CrossedColumn,
    LookupConfig,
    SparseColumn,
    WeightedSparseColumn,
)


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: tf.DType = tf.float32,
    normalizer: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> RealValuedColumn:
    """`dimension` numbers. `default_value` is one number, or one for each of them."""
    if not isinstance(dimension, numbers.Integral):
        raise TypeError(f"Column {column_name!r} needs a whole dimension, not {dimension!r}")
    if dimension < 1:
        raise ValueError(f"Column {column_name!r} needs a positive dimension, not {dimension}")
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(
            f"Column {column_name!r} holds numbers, so its dtype cannot be {dtype.name}"
        )
    if default_value is not None:
        default_value = _default_values(default_value, dimension, dtype)
    return RealValuedColumn(column_name, (dimension,), default_value, dtype, normalizer)


def bucketized_column(source_column: Any, boundaries: Sequence[float]) -> BucketizedColumn:
    """The range that each number falls in. A boundary belongs to the range above it."""
    if not isinstance(source_column, RealValuedColumn):
        raise TypeError(f"Only a real_valued_column can be bucketized, not {source_column!r}")
    if not isinstance(boundaries, list | tuple) or not boundaries:
        raise ValueError(f"boundaries is {boundaries!r}: give a list of one or more numbers")
    if list(boundaries) != sorted(boundaries):
        raise ValueError(f"The boundaries {boundaries!r} are not in ascending order")
    return BucketizedColumn(source_column, tuple(dict.fromkeys(boundaries)))


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: tf.DType = tf.int64
) -> SparseColumn:
    """Integers as ids, modulo `bucket_size`. A linear model applies `combiner` to a row's ids."""
    if not dtype.is_integer:
        raise ValueError(
            f"Column {column_name!r} holds integers, so its dtype cannot be {dtype.name}"
        )
    size = _at_least(1, bucket_size=bucket_size)
    return _sparse_column(column_name, combiner, dtype, bucket_size=size, is_integerized=True)


def sparse_column_with_hash_bucket(
    column_name: str,
    hash_bucket_size: int,
    combiner: str = "sum",
    dtype: tf.DType = tf.string,
    hash_keys: list[list[int]] | None = None,
) -> SparseColumn:
    """Hashes as ids. With `hash_keys`, a value gets one id for each of these pairs of integers."""
    if hash_keys is not None and not (isinstance(hash_keys, list) and hash_keys):
        raise ValueError(f"hash_keys is {hash_keys!r}: give a list such as [[1, 2]], or None")
    for key in hash_keys or ():
        if not isinstance(key, list) or [type(part) for part in key] != [int, int]:
            raise ValueError(f"A hash key is a list of two integers, not {key!r}")
    keys = hash_keys and tuple(map(tuple, hash_keys))
    size = _at_least(1, hash_bucket_size=hash_bucket_size)
    return _sparse_column(column_name, combiner, dtype, bucket_size=size, hash_keys=keys)


def sparse_column_with_keys(
    column_name: str,
    keys: Iterable[Any],
    default_value: int = -1,
    combiner: str = "sum",
    dtype: tf.DType = tf.string,
) -> SparseColumn:
    """A value's place in `keys` as its id. Any other value gets `default_value`."""
    keys = tuple(keys)
    lookup = LookupConfig(None, keys, 0, _at_least(1, keys=len(keys)), default_value)
    return _sparse_column(column_name, combiner, dtype, lookup_config=lookup)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: str,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: tf.DType = tf.string,
) -> SparseColumn:
    """A value's line in a file as its id. Others go to `num_oov_buckets`, or `default_value`."""
    size = _at_least(1, vocab_size=vocab_size)
    lookup = LookupConfig(vocabulary_file, None, num_oov_buckets, size, default_value)
    return _sparse_column(column_name, combiner, dtype, lookup_config=lookup)


def weighted_sparse_column(
    sparse_id_column: Any, weight_column_name: str, dtype: tf.DType = tf.float32
) -> WeightedSparseColumn:
    """A sparse column whose ids have the weights in the feature `weight_column_name`."""
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"Weights are numbers, so their dtype cannot be {dtype.name}")
    return WeightedSparseColumn(sparse_id_column, weight_column_name, dtype)


def crossed_column(
    columns: Iterable[Any],
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> CrossedColumn:
    """The combinations of the values of sparse, bucketized or crossed columns, hashed to ids."""
    columns = list(columns)
    if not all(isinstance(c, SparseColumn | CrossedColumn | BucketizedColumn) for c in columns):
        raise TypeError(f"Only sparse, bucketized and crossed columns can be crossed: {columns}")
    _at_least(2, columns=len(columns))
    _check_checkpoint(ckpt_to_load_from, tensor_name_in_ckpt)
    return CrossedColumn(
        tuple(sorted(columns, key=lambda column: column.name)),
        _at_least(2, hash_bucket_size=hash_bucket_size),
        hash_key,
        combiner,
        ckpt_to_load_from,
        tensor_name_in_ckpt,
    )


def one_hot_column(sparse_id_column: Any) -> OneHotColumn:
    """A sparse column as a one-hot or multi-hot vector, for a network."""
    return OneHotColumn(sparse_id_column)


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> EmbeddingColumn:
    """A sparse column as learned vectors, which start at a deviation of 1 / sqrt(ids)."""
    _check_checkpoint(ckpt_to_load_from, tensor_name_in_ckpt)
    return EmbeddingColumn(
        sparse_id_column,
        dimension,
        combiner,
        _initializer(initializer, sparse_id_column.length**-0.5),
        ckpt_to_load_from,
        tensor_name_in_ckpt,
        max_norm,
        trainable,
    )


def shared_embedding_columns(
    sparse_id_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> tuple[EmbeddingColumn, ...]:
    """An `embedding_column` for each sparse column, all with one variable."""
    columns = sparse_id_columns
    if not isinstance(columns, list | tuple):
        raise TypeError(f"The columns need an order, so give a list, not {columns!r}")
    if not all(isinstance(column, SparseColumn | WeightedSparseColumn) for column in columns):
        raise TypeError(f"Only sparse and weighted columns can share an embedding: {columns}")
    if len({column.length for column in columns}) != 1:
        raise ValueError(f"Columns that share an embedding need as many ids each: {columns}")
    if not shared_embedding_name:
        names = sorted(column.name for column in columns)
        if len(names) > 3:
            names[3:] = [f"plus_{len(names) - 3}_others"]
        shared_embedding_name = "_".join([*names, "shared_embedding"])
    options = initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    embeddings = (embedding_column(column, dimension, combiner, *options) for column in columns)
    return tuple(
        dataclasses.replace(embedding, shared_embedding_name=shared_embedding_name)
        for embedding in embeddings
    )


def scattered_embedding_column(
    column_name: str,
    size: int,
    dimension: int,
    hash_key: int,
    combiner: str = "mean",
    initializer: Any = None,
) -> ScatteredEmbeddingColumn:
    """Strings as learned vectors with no vocabulary, whose components share `size` weights."""
    size, dimension = _at_least(1, size=size), _at_least(1, dimension=dimension)
    if combiner not in ("mean", "sqrtn", "sum"):
        raise ValueError(f"Unknown combiner {combiner!r}: choose 'mean', 'sqrtn' or 'sum'")
    initializer = _initializer(initializer, 0.1)
    return ScatteredEmbeddingColumn(column_name, size, dimension, hash_key, combiner, initializer)


def create_feature_spec_for_parsing(feature_columns: Any) -> dict[str, Any]:
    """The `features` argument of `tf.parse_example` for a collection or dictionary of columns."""
    columns = feature_columns.values() if isinstance(feature_columns, dict) else feature_columns
    return tf.feature_column.make_parse_example_spec(columns)


def make_place_holder_tensors_for_base_features(feature_columns: Any) -> dict[str, Any]:
    """A placeholder for each raw feature that the columns need."""
    return {
        name: tf.sparse_placeholder(spec.dtype, name=f"Placeholder_{name}")
        if isinstance(spec, tf.VarLenFeature)
        else tf.placeholder(spec.dtype, [None, *spec.shape], f"Placeholder_{name}")
        for name, spec in create_feature_spec_for_parsing(feature_columns).items()
    }


def _sparse_column(name: str, combiner: str, dtype: tf.DType, **source: Any) -> SparseColumn:
    if dtype != tf.string and not dtype.is_integer:
        raise ValueError(f"Column {name!r} takes strings or integers, not {dtype.name}")
    return SparseColumn(name, combiner, dtype, **source)


def _default_values(given: Any, dimension: int, dtype: tf.DType) -> tuple[Any, ...]:
    values = given if isinstance(given, list | tuple) else [given] * dimension
    if len(values) != dimension:
        raise ValueError(f"default_value has {len(values)} numbers for {dimension} dimensions")
    kind = numbers.Integral if dtype.is_integer else numbers.Real
    if not all(isinstance(value, kind) for value in values):
        raise TypeError(f"The default {given!r} is no {dtype.name}")
    return tuple(map(int if dtype.is_integer else float, values))


def _at_least(least: int, **argument: Any) -> int:
    ((name, value),) = argument.items()
    if value is None or value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def _initializer(given: Any, stddev: float) -> Any:
    if given is not None and not callable(given):
        raise ValueError(f"Give an initializer such as tf.zeros_initializer(), not {given!r}")
    return given or tf.truncated_normal_initializer(stddev=stddev)


def _check_checkpoint(checkpoint: str | None, tensor_name: str | None) -> None:
    if (checkpoint is None) != (tensor_name is None):
        raise ValueError("ckpt_to_load_from and tensor_name_in_ckpt work only together")


SHIMS = [
    Alias(
        "tensorflow.contrib.layers.python.layers.feature_column",
        __name__,
        "the preprocessing layers of tf.keras.layers",
    )
]
