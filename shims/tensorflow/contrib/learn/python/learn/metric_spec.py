"""`MetricSpec`: says which predictions, labels and weights a metric function gets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Alias

from ._arguments import argument_names

# The names by which a metric function's parameters are recognised.
_SPELLINGS = {
    "label": ("labels", "label", "targets", "target"),
    "prediction": ("predictions", "prediction", "logits", "logit"),
    "weight": ("weights", "weight"),
}


class MetricSpec:
    """Connects a metric function, which returns (value, update op), to a model.

    Args:
        metric_fn: Takes predictions, and perhaps labels and weights, which are found by name. A
            parameter for predictions that has another name must be the first of the others.
        prediction_key: The entry of the predictions to use, if they are a dictionary.
        label_key: The entry of the labels to use, if they are a dictionary.
        weight_key: The entry of the features that holds weights.
    """

    def __init__(
        self,
        metric_fn: Callable[..., Any],
        prediction_key: str | None = None,
        label_key: str | None = None,
        weight_key: str | None = None,
    ) -> None:
        self._function = metric_fn
        self._prediction_key, self._label_key = prediction_key, label_key
        self._weight_key = weight_key
        self._parameters = _find_parameters(metric_fn)
        for role, key in ("label", label_key), ("weight", weight_key):
            if key is not None and role not in self._parameters:
                raise ValueError(f"There is a {role}_key, but {role}s are missing from {metric_fn}")

    prediction_key = property(lambda self: self._prediction_key)
    label_key = property(lambda self: self._label_key)
    weight_key = property(lambda self: self._weight_key)

    def metric_fn(self, labels: Any = None, predictions: Any = None, weights: Any = None) -> Any:
        """Calls the metric function, whatever it calls its parameters."""
        given = {"label": labels, "prediction": predictions, "weight": weights}
        if weights is None:
            del given["weight"]
        if "prediction" not in self._parameters:
            raise TypeError(f"{self._function} has no parameter for the predictions")
        names = self._parameters
        return self._function(**{names[role]: given[role] for role in names if role in given})

    def create_metric_ops(self, inputs: Any, labels: Any, predictions: Any) -> Any:
        """The metric for one batch of features, labels and predictions."""
        return self.metric_fn(
            _select(labels, self._label_key, "label"),
            _select(predictions, self._prediction_key, "prediction"),
            inputs[self._weight_key] if self._weight_key else None,
        )

    def __str__(self) -> str:
        function = getattr(self._function, "func", self._function)
        return (
            f"MetricSpec(metric_fn={getattr(function, '__name__', function)}, "
            f"prediction_key={self._prediction_key}, label_key={self._label_key}, "
            f"weight_key={self._weight_key})"
        )


def _find_parameters(function: Callable[..., Any]) -> dict[str, str]:
    """The function's parameter for each role that it has."""
    names, found = argument_names(function), {}
    for role, spellings in _SPELLINGS.items():
        matches = [name for name in names if name in spellings]
        if len(matches) > 1:
            raise ValueError(f"{function} has several parameters for the {role}s: {matches}")
        if matches:
            found[role] = matches[0]
    if others := [name for name in names if name not in found.values()]:
        found.setdefault("prediction", others[0])
    return found


def _select(values: Any, key: str | None, role: str) -> Any:
    if not isinstance(values, dict):
        if key:
            raise ValueError(f"{role}_key is {key!r}, but the {role}s are no dictionary: {values}")
        return values
    if key:
        if key not in values:
            raise KeyError(f"{role}_key is {key!r}, but the {role}s are {list(values)}")
        return values[key]
    if len(values) != 1:
        raise ValueError(f"Set the MetricSpec's {role}_key to one of {list(values)}")
    return next(iter(values.values()))


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.metric_spec", __name__, "tf.keras.metrics")]
