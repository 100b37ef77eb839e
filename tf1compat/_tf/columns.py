"""Base classes that let `tf.feature_column` and `tf.estimator` take contrib's feature columns.

Core TensorFlow talks to a column through private methods. These classes answer them from a few
public ones, in which `inputs.get(key)` gives a raw feature or another column's transformation.
"""

from __future__ import annotations

import abc
from typing import Any

import tensorflow.compat.v1 as tf

from .api_modules import _require

_CORE = "tensorflow.python.feature_column.feature_column"
_Column: Any = _require(f"{_CORE}:_FeatureColumn")
_Dense: Any = _require(f"{_CORE}:_DenseColumn")
_Categorical: Any = _require(f"{_CORE}:_CategoricalColumn")
NumericColumn: Any = _require(f"{_CORE}_v2:NumericColumn")


class Column(_Column):
    """A feature column of contrib's."""

    @property
    @abc.abstractmethod
    def config(self) -> dict[str, Any]:
        """How to parse the raw features that it needs."""

    @property
    @abc.abstractmethod
    def order(self) -> str:
        """Sorts columns as TF 1.15 did, which decides the rows of a first layer's weights."""

    @abc.abstractmethod
    def transform(self, inputs: Any) -> Any:
        """The part of its work that needs no variable."""

    _parse_example_spec = property(lambda self: self.config)

    def _transform_feature(self, inputs: Any) -> Any:
        return self.transform(inputs)


class CategoricalColumn(Column, _Categorical):
    """A column of ids below `num_buckets`."""

    @property
    @abc.abstractmethod
    def num_buckets(self) -> int:
        """The number of distinct ids."""

    def ids_and_weights(self, inputs: Any) -> tuple[tf.SparseTensor, tf.SparseTensor | None]:
        """The ids, and their weights if it has any."""
        return inputs.get(self), None

    _num_buckets = property(lambda self: self.num_buckets)

    def _get_sparse_tensors(
        self, inputs: Any, weight_collections: Any = None, trainable: Any = None
    ) -> Any:
        return self.IdWeightPair(*self.ids_and_weights(inputs))


class DenseColumn(Column, _Dense):
    """A column of `width` numbers."""

    @property
    @abc.abstractmethod
    def width(self) -> int:
        """The numbers in a row."""

    @abc.abstractmethod
    def dense(self, inputs: Any, collections: Any, trainable: bool, rank: int = 2) -> tf.Tensor:
        """Its float32 values. The rank is 3 for sequences."""

    _variable_shape = property(lambda self: tf.TensorShape([self.width]))

    def _get_dense_tensor(
        self, inputs: Any, weight_collections: Any = None, trainable: Any = None
    ) -> tf.Tensor:
        return self.dense(inputs, weight_collections, trainable is not False)
