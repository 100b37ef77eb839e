"""`tf.contrib.eager.metrics`: objects that gather a statistic over calls, eagerly or in a graph."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from tf1compat._tf import eager

__all__ = ["Accuracy", "BinaryAccuracy", "CategoricalAccuracy", "Mean", "Metric", "SparseAccuracy"]


class Metric(tf.Module):
    """A subclass makes its variables in `build`, updates them in `call` and reads them in `result`.

    Args:
        name: The tag of the metric's summary. The default is the name of its class.
        use_global_variables: Whether in a graph its variables are global, and not local.
    """

    def __init__(self, name: str | None = None, use_global_variables: bool = False) -> None:
        super().__init__()
        self._tag = name or type(self).__name__
        with tf.variable_scope(None, re.sub(r"[^\w.-]", "_", self._tag)) as scope:
            self._variable_scope = scope
        keys = tf.GraphKeys
        self._collection = keys.GLOBAL_VARIABLES if use_global_variables else keys.LOCAL_VARIABLES
        self._initial_values: list[tuple[tf.Variable, Any]] = []
        self._is_built = False

    @property
    def name(self) -> str:
        """The name that the metric was given."""
        return self._tag

    @property
    def variables(self) -> list[tf.Variable]:
        """The variables that `add_variable` has made."""
        return [variable for variable, _ in self._initial_values]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Adds a batch. In a graph, running the returned value does that."""
        if not self._is_built:
            with tf.init_scope(), tf.variable_scope(self._variable_scope):
                self.build(*args, **kwargs)
            self._is_built = True
        if tf.executing_eagerly():
            return self.call(*args, **kwargs)
        # A function runs all of its updates, whether or not its result depends on them.
        return tf.function(lambda: self.call(*args, **kwargs), autograph=False)()

    def build(self, *args: Any, **kwargs: Any) -> None:
        """Makes the variables. It gets the arguments of the first call."""
        raise NotImplementedError(f"{type(self).__name__} must define build")

    def call(self, *args: Any, **kwargs: Any) -> Any:
        """Updates the variables with one batch."""
        raise NotImplementedError(f"{type(self).__name__} must define call")

    def result(self) -> tf.Tensor:
        """The statistic of the batches so far."""
        raise NotImplementedError(f"{type(self).__name__} must define result")

    def value(self) -> Any:
        """The result in a graph, and the method `result` under eager execution."""
        return self.result if tf.executing_eagerly() else self.result()

    def add_variable(
        self, name: str, shape: Any = None, dtype: Any = None, initializer: Any = None
    ) -> tf.Variable:
        """Makes a variable that is not trained. Only `build` may call this."""
        if self._is_built:
            raise RuntimeError("a Metric can add variables only in build")
        collections = [self._collection, tf.GraphKeys.METRIC_VARIABLES]
        variable = tf.get_variable(
            name,
            shape,
            dtype,
            initializer,
            trainable=False,
            collections=collections,
            use_resource=True,
        )
        value = variable.read_value() if tf.executing_eagerly() else None
        self._initial_values.append((variable, value))
        return variable

    def init_variables(self) -> tf.Operation | None:
        """Resets the variables. In a graph, it returns the op that does so."""
        if not tf.executing_eagerly():
            return tf.variables_initializer(self.variables)
        for variable, value in self._initial_values:
            variable.assign(value)
        return None

    def aggregate(self, metrics: Sequence[Metric]) -> None:
        """Adds the variables of other metrics, of the same class and name, to this one's."""
        for other in metrics:
            if type(other) is not type(self):
                raise TypeError(f"cannot add a {type(other).__name__} to a {type(self).__name__}")
            if other.name != self.name:
                raise ValueError(f"cannot add the metric {other.name!r} to {self.name!r}")
        if not self._is_built:
            raise RuntimeError("a Metric must be called before aggregate")
        for other in metrics:
            if other.variables:
                for mine, theirs in zip(self.variables, other.variables, strict=True):
                    mine.assign_add(theirs)


class Mean(Metric):
    """The weighted mean of all values."""

    def __init__(
        self,
        name: str | None = None,
        dtype: tf.DType = tf.float64,
        use_global_variables: bool = False,
    ) -> None:
        super().__init__(name, use_global_variables)
        self.dtype = dtype

    def build(self, *args: Any, **kwargs: Any) -> None:
        """Makes the sum of the weighted values, and that of the weights."""
        self.numer = self.add_variable("numer", (), self.dtype, tf.zeros_initializer)
        self.denom = self.add_variable("denom", (), self.dtype, tf.zeros_initializer)

    def call(self, values: Any, weights: Any = None) -> Any:
        """Adds values, whose weights are 1 by default. Returns its arguments."""
        self._add(values, weights)
        return values if weights is None else (values, weights)

    def result(self, write_summary: bool = True) -> tf.Tensor:
        """The mean. It also goes to the default writer of `tf.contrib.summary`, if that records."""
        mean = self.numer / self.denom
        if not isinstance(write_summary, bool):
            raise ValueError(f"write_summary must be True or False, not {write_summary!r}")
        if write_summary:
            eager.scalar_summary(self.name, mean)
        return mean

    def _add(self, values: Any, weights: Any) -> None:
        values = tf.cast(values, self.dtype)
        weights = tf.ones_like(values) if weights is None else tf.cast(weights, self.dtype)
        self.numer.assign_add(tf.reduce_sum(values * weights))
        self.denom.assign_add(tf.reduce_sum(weights))


class _MatchRate(Mean):
    """The weighted share of predictions that match their labels."""

    def __init__(self, name: str | None = None, dtype: tf.DType = tf.float64) -> None:
        super().__init__(name, dtype)

    def call(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        """Adds a batch. Returns its arguments."""
        pair = labels, predictions
        # A list takes the type of the tensor that it is compared with.
        dtype = next((part.dtype for part in pair if tf.is_tensor(part)), None)
        expected, predicted = self._classes(
            *(tf.convert_to_tensor(part, dtype_hint=dtype) for part in pair)
        )
        check = tf.assert_equal(
            tf.shape(expected), tf.shape(predicted), message="labels and predictions do not pair up"
        )
        with tf.control_dependencies([check]):
            self._add(tf.equal(expected, predicted), weights)
        return (labels, predictions) if weights is None else (labels, predictions, weights)

    def _classes(self, labels: tf.Tensor, predictions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return labels, predictions


class Accuracy(_MatchRate):
    """How often a prediction equals its label."""


class BinaryAccuracy(_MatchRate):
    """How often a score is above `threshold` exactly when its label is 1."""

    def __init__(
        self, threshold: float, name: str | None = None, dtype: tf.DType = tf.float64
    ) -> None:
        super().__init__(name, dtype)
        self.threshold = threshold

    def _classes(self, labels: tf.Tensor, predictions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return labels, tf.cast(predictions > self.threshold, labels.dtype)


class CategoricalAccuracy(_MatchRate):
    """How often the highest score is that of the one-hot label."""

    def _classes(self, labels: tf.Tensor, predictions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.argmax(labels, -1), tf.argmax(predictions, -1)


class SparseAccuracy(_MatchRate):
    """How often the highest score is that of the integer label."""

    def _classes(self, labels: tf.Tensor, predictions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.cast(labels, tf.int64), tf.argmax(predictions, -1)
