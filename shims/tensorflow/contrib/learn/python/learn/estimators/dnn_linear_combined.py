"""contrib.learn's "wide and deep" models: the sum of a linear model's logits and a network's.

Without `fix_global_step_increment_bug`, each of the two parts advances the global step, as it did
in TF 1.15. See `linear.py` and `dnn.py` for the other arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._canned import Classifier, Regressor
from ._models import Linear, Network, combined_model_fn
from .estimator import Estimator
from .head import Head, multi_class_head, regression_head


class DNNLinearCombinedClassifier(Classifier):
    """A wide and deep model that predicts one of `n_classes`."""

    def __init__(
        self,
        model_dir: str | None = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        input_layer_min_slice_size: int | None = None,
        label_keys: Sequence[str] | None = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = multi_class_head(
            n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys
        )
        linear = Linear(list(linear_feature_columns or []), linear_optimizer, _joint_linear_weights)
        network = Network(
            list(dnn_feature_columns or []),
            dnn_hidden_units or [],
            dnn_optimizer,
            dnn_activation_fn or tf.nn.relu,
            dnn_dropout,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )
        model_fn = combined_model_fn(
            head, linear, network, gradient_clip_norm, fix_global_step_increment_bug
        )
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNLinearCombinedRegressor(Regressor):
    """A wide and deep model that predicts `label_dimension` numbers."""

    def __init__(
        self,
        model_dir: str | None = None,
        weight_column_name: str | None = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = tf.nn.relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        input_layer_min_slice_size: int | None = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        linear = Linear(list(linear_feature_columns or []), linear_optimizer, _joint_linear_weights)
        network = Network(
            list(dnn_feature_columns or []),
            dnn_hidden_units or [],
            dnn_optimizer,
            dnn_activation_fn or tf.nn.relu,
            dnn_dropout,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )
        model_fn = combined_model_fn(
            head, linear, network, gradient_clip_norm, fix_global_step_increment_bug
        )
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNLinearCombinedEstimator(Estimator):
    """A wide and deep model with any head."""

    def __init__(
        self,
        head: Head,
        model_dir: str | None = None,
        linear_feature_columns: Iterable[Any] | None = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Iterable[Any] | None = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = None,
        dnn_dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        fix_global_step_increment_bug: bool = False,
        input_layer_partitioner: Any = None,
    ) -> None:
        linear = Linear(list(linear_feature_columns or []), linear_optimizer, _joint_linear_weights)
        network = Network(
            list(dnn_feature_columns or []),
            dnn_hidden_units or [],
            dnn_optimizer,
            dnn_activation_fn or tf.nn.relu,
            dnn_dropout,
            embedding_lr_multipliers,
            input_partitioner=input_layer_partitioner,
        )
        model_fn = combined_model_fn(
            head, linear, network, gradient_clip_norm, fix_global_step_increment_bug
        )
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.estimators.dnn_linear_combined",
        __name__,
        "tf.keras.Model",
    )
]
