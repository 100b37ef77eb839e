"""contrib.learn's linear models.

`optimizer` is an optimizer, a function that makes one, or a name; the default is FTRL. The joint
form keeps the weights of all columns in one variable. See `head.py` and `Estimator` for the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._canned import Classifier, Regressor
from ._models import Linear, linear_model_fn
from .estimator import Estimator
from .head import Head, multi_class_head, regression_head


class LinearClassifier(Classifier):
    """A linear model that predicts one of `n_classes`."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: str | None = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        _joint_weight: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_keys: Sequence[str] | None = None,
    ) -> None:
        head = multi_class_head(
            n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys
        )
        linear = Linear(list(feature_columns), optimizer, _joint_weight)
        model_fn = linear_model_fn(head, linear, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class LinearRegressor(Regressor):
    """A linear model that predicts `label_dimension` numbers."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        model_dir: str | None = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        linear = Linear(list(feature_columns), optimizer, _joint_weights)
        model_fn = linear_model_fn(head, linear, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class LinearEstimator(Estimator):
    """A linear model with any head. As in TF 1.15, only the head's weight column counts."""

    def __init__(
        self,
        feature_columns: Iterable[Any],
        head: Head,
        model_dir: str | None = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: float | None = None,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        if weight_column_name not in (None, getattr(head, "weight_column_name", None)):
            tf.logging.warning("weight_column_name has no effect here. Give it to the head.")
        linear = Linear(list(feature_columns), optimizer, _joint_weights)
        model_fn = linear_model_fn(head, linear, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


SHIMS = [
    Alias("tensorflow.contrib.learn.python.learn.estimators.linear", __name__, "tf.keras.Model")
]
