"""Turns contrib's feature columns into the input of a network, or into a linear model."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from tf1compat._tf.columns import CategoricalColumn, Column, DenseColumn

from ._dense_columns import RealValuedColumn, load_weights
from ._tensors import model_variable, with_rank
from .feature_column import create_feature_spec_for_parsing, real_valued_column

Features = Mapping[Any, Any]


def input_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Any],
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: dict[Any, tf.Tensor] | None = None,
) -> tf.Tensor:
    """The columns side by side in one matrix.

    Args:
        columns_to_tensors: Raw features by name, and any transformed ones by column.
        feature_columns: Real-valued, bucketized, one-hot and embedding columns.
        weight_collections: More collections for the embeddings.
        trainable: Whether the embeddings are trained.
        scope: The variable scope.
        cols_to_outs: A dictionary that is given each column's part of the matrix.
    """
    with tf.variable_scope(scope, "input_from_feature_columns"):
        parts = _dense_parts(columns_to_tensors, feature_columns, weight_collections, trainable, 2)
        if cols_to_outs is not None:
            cols_to_outs.update(parts)
        return tf.concat(list(parts.values()), 1)


def sequence_input_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Any],
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tf.Tensor:
    """`input_from_feature_columns` for sequences, in the shape (batch, time, width)."""
    with tf.variable_scope(scope, "sequence_input_from_feature_columns"):
        parts = _dense_parts(columns_to_tensors, feature_columns, weight_collections, trainable, 3)
        return tf.concat(list(parts.values()), 2)


def weighted_sum_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Any],
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[tf.Tensor, dict[Any, list[Any]], Any]:
    """A linear model; returns its outputs, the variables of each column, and the bias."""

    def zeros(name: str, *rows: int) -> Any:
        shape = [*rows, num_outputs]
        return model_variable(name, shape, tf.zeros_initializer(), weight_collections, trainable)

    inputs, terms, variables = _Inputs(columns_to_tensors), [], {}
    with tf.variable_scope(scope, "weighted_sum_from_feature_columns"):
        for column in _in_order(feature_columns):
            with tf.variable_scope(None, column.name):
                if isinstance(column, RealValuedColumn):
                    numbers = column.dense(inputs, None, trainable)
                    weights = zeros("weight", numbers.shape[1])
                    terms.append(tf.matmul(numbers, weights))
                else:
                    ids, counts = _linear_ids(column, inputs)
                    weights = zeros("weights", column.num_buckets)
                    load_weights(column, weights)
                    terms.append(
                        tf.nn.safe_embedding_lookup_sparse(weights, ids, counts, column.combiner)
                    )
            variables[column] = _parts_of(weights)
        bias = zeros("bias_weight")
        return tf.nn.bias_add(tf.add_n(terms), bias), variables, bias


def joint_weighted_sum_from_feature_columns(
    columns_to_tensors: Features,
    feature_columns: Iterable[Any],
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[tf.Tensor, list[Any], Any]:
    """A linear model with one variable for all columns, which must be unweighted sums of ids."""

    def zeros(name: str, *rows: int) -> Any:
        shape = [*rows, num_outputs]
        return model_variable(name, shape, tf.zeros_initializer(), weight_collections, trainable)

    inputs, columns, all_ids = _Inputs(columns_to_tensors), _in_order(feature_columns), []
    # The types of these two errors are TF 1.15's.
    if not all(isinstance(column, CategoricalColumn) for column in columns):
        raise NotImplementedError(f"A joint sum takes only sparse columns, not {columns}")
    *offsets, total = itertools.accumulate((column.num_buckets for column in columns), initial=0)
    with tf.variable_scope(scope, "joint_weighted_sum_from_feature_columns"):
        for column, offset in zip(columns, offsets, strict=True):
            ids, counts = _linear_ids(column, inputs)
            if counts is not None or column.combiner != "sum":
                raise AssertionError(f"A joint sum takes no weights and only 'sum': {column}")
            all_ids.append(ids.with_values(tf.cast(ids.values, tf.int64) + offset))
        with tf.variable_scope(None, "linear_weights"):
            weights = zeros("weights", total)
        sums = tf.nn.safe_embedding_lookup_sparse(
            weights, tf.sparse_concat(1, all_ids), None, "sum"
        )
        bias = zeros("bias_weight")
        return tf.nn.bias_add(sums, bias), _parts_of(weights), bias


def transform_features(features: Features, feature_columns: Iterable[Any]) -> dict[Any, Any]:
    """Does the columns' work that needs no variable, and returns the results by column."""
    inputs = _Inputs(features)
    return {column: inputs.get(column) for column in _in_order(feature_columns)}


def parse_feature_columns_from_examples(
    serialized: Any, feature_columns: Any, name: str | None = None, example_names: Any = None
) -> dict[Any, Any]:
    """Parses a batch of `tf.Example`s; returns raw features by name and transformed by column."""
    spec = create_feature_spec_for_parsing(feature_columns)
    features = tf.parse_example(serialized, spec, name, example_names)
    return {**features, **transform_features(features, feature_columns)}


def parse_feature_columns_from_sequence_examples(
    serialized: Any,
    context_feature_columns: Any,
    sequence_feature_columns: Any,
    name: str | None = None,
    example_name: Any = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Parses one `tf.SequenceExample` into its context and its sequences."""
    context = create_feature_spec_for_parsing(context_feature_columns or [])
    sequences = {
        key: tf.FixedLenSequenceFeature(spec.shape, spec.dtype, spec.default_value is not None)
        if isinstance(spec, tf.FixedLenFeature)
        else spec
        for key, spec in create_feature_spec_for_parsing(sequence_feature_columns or []).items()
    }
    return tf.parse_single_sequence_example(serialized, context, sequences, example_name, name)


def infer_real_valued_columns(features: Any) -> list[RealValuedColumn]:
    """A real-valued column for each of a dictionary of tensors, or one called "" for a tensor."""
    columns = []
    for name, tensor in (features if isinstance(features, dict) else {"": features}).items():
        if isinstance(tensor, tf.SparseTensor):
            raise ValueError(f"Feature {name!r} is sparse, so make its column yourself")
        if not (tensor.dtype.is_integer or tensor.dtype.is_floating):
            raise ValueError(
                f"Feature {name!r} holds {tensor.dtype.name}, so make its column yourself"
            )
        dimension = tensor.shape[1:].num_elements()
        columns.append(real_valued_column(name, dimension, dtype=tensor.dtype))
    return columns


def check_feature_columns(feature_columns: Iterable[Any]) -> None:
    """Raises ValueError for a dictionary, or for a column that occurs twice."""
    if isinstance(feature_columns, dict):
        raise ValueError("feature_columns is a dictionary: pass its values()")
    seen = set()
    for column in feature_columns:
        if column in seen:
            raise ValueError(f"Column {column.name!r} is listed twice")
        seen.add(column)


class _Inputs:
    """The raw features by name, and each column's transformation, which is built once."""

    def __init__(self, features: Features) -> None:
        self._values = dict(features)

    def get(self, key: Any) -> Any:
        if key not in self._values:
            if isinstance(key, str):
                raise KeyError(f"{key!r} is not among the features {list(self._values)}")
            self._values[key] = key.transform(self)
        return self._values[key]


def _in_order(feature_columns: Iterable[Any]) -> list[Any]:
    columns = feature_columns if isinstance(feature_columns, dict) else list(feature_columns)
    check_feature_columns(columns)
    for column in columns:
        if not isinstance(column, Column):
            raise TypeError(f"This function takes the columns of tf.contrib.layers, not {column}")
    return sorted(columns, key=lambda column: column.order)


def _dense_parts(
    features: Features, columns: Iterable[Any], collections: Any, trainable: bool, rank: int
) -> dict[Any, tf.Tensor]:
    inputs, parts = _Inputs(features), {}
    for column in _in_order(columns):
        if not isinstance(column, DenseColumn):
            raise ValueError(
                f"A network cannot take the ids of column {column.name!r}. "
                "Wrap it in an embedding_column or a one_hot_column."
            )
        with tf.variable_scope(None, column.name):
            parts[column] = column.dense(inputs, collections, trainable, rank)
    return parts


def _linear_ids(column: Any, inputs: _Inputs) -> tuple[Any, Any]:
    if not isinstance(column, CategoricalColumn):
        raise ValueError(
            f"A linear model cannot take column {column.name!r}. Give it the sparse column itself."
        )
    ids, weights = column.ids_and_weights(inputs)
    return with_rank(ids, 2), with_rank(weights, 2)


def _parts_of(variable: Any) -> list[Any]:
    return [variable] if isinstance(variable, tf.Variable) else list(variable)


SHIMS = [
    Alias(
        "tensorflow.contrib.layers.python.layers.feature_column_ops",
        __name__,
        "tf.keras.layers.Concatenate and tf.keras.layers.Dense",
    )
]
