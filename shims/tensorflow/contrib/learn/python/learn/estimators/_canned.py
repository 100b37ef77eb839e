"""What `predict` means for the canned classifiers and regressors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..metric_spec import MetricSpec
from .constants import PredictionKey
from .estimator import Estimator, InputFn
from .model_fn import ModelFnOps


class _Canned(Estimator):
    _main_output: str

    def predict(  # type: ignore[override]
        self,
        x: Any = None,
        input_fn: InputFn | None = None,
        batch_size: int | None = None,
        outputs: Sequence[str] | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """The classes or the scores, or with `outputs`, dictionaries of those predictions."""
        if outputs:
            return super().predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._predict_one(self._main_output, x, input_fn, batch_size, as_iterable)

    def _predict_one(self, key: str, x: Any, input_fn: Any, size: Any, as_iterable: bool) -> Any:
        results = super().predict(x, input_fn, size, [key], as_iterable)
        return (row[key] for row in results) if as_iterable else results[key]


class Classifier(_Canned):
    """An estimator with a `multi_class_head`."""

    _main_output = PredictionKey.CLASSES

    def predict_classes(
        self,
        x: Any = None,
        input_fn: InputFn | None = None,
        batch_size: int | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """The likeliest class of each row."""
        return self._predict_one(PredictionKey.CLASSES, x, input_fn, batch_size, as_iterable)

    def predict_proba(
        self,
        x: Any = None,
        input_fn: InputFn | None = None,
        batch_size: int | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """The probabilities of the classes for each row."""
        return self._predict_one(PredictionKey.PROBABILITIES, x, input_fn, batch_size, as_iterable)


class Regressor(_Canned):
    """An estimator with a `regression_head`."""

    _main_output = PredictionKey.SCORES

    def predict_scores(
        self,
        x: Any = None,
        input_fn: InputFn | None = None,
        batch_size: int | None = None,
        as_iterable: bool = True,
    ) -> Any:
        """The predicted value of each row."""
        return self._predict_one(PredictionKey.SCORES, x, input_fn, batch_size, as_iterable)

    def _get_eval_ops(self, features: Any, labels: Any, metrics: Any) -> ModelFnOps:
        # A plain function as a metric gets the scores, which are the only predictions.
        named = {
            key
            if isinstance(key, tuple) or isinstance(metric, MetricSpec)
            else (key, "scores"): metric
            for key, metric in (metrics or {}).items()
        }
        return super()._get_eval_ops(features, labels, named)
