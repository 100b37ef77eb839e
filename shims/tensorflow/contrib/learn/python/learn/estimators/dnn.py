"""contrib.learn's networks of dense layers.

`optimizer` is an optimizer, a function that makes one, or a name; the default is Adagrad at 0.05.
`dropout` is the share of units that training drops. `embedding_lr_multipliers` maps embedding
columns to factors for their gradients. See `head.py` and `Estimator` for the other arguments.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from ._canned import Classifier, Regressor
from ._models import Network, network_model_fn
from .estimator import Estimator
from .head import Head, multi_class_head, regression_head


class DNNClassifier(Classifier):
    """A network that predicts one of `n_classes`."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: str | None = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        input_layer_min_slice_size: int | None = None,
        label_keys: Sequence[str] | None = None,
    ) -> None:
        head = multi_class_head(
            n_classes, None, weight_column_name, enable_centered_bias, label_keys=label_keys
        )
        network = Network(
            list(feature_columns),
            hidden_units,
            optimizer,
            activation_fn,
            dropout,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )
        model_fn = network_model_fn(head, network, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNRegressor(Regressor):
    """A network that predicts `label_dimension` numbers."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: str | None = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_dimension: int = 1,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        input_layer_min_slice_size: int | None = None,
    ) -> None:
        head = regression_head(None, weight_column_name, label_dimension, enable_centered_bias)
        network = Network(
            list(feature_columns),
            hidden_units,
            optimizer,
            activation_fn,
            dropout,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )
        model_fn = network_model_fn(head, network, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


class DNNEstimator(Estimator):
    """A network with any head."""

    def __init__(
        self,
        head: Head,
        hidden_units: Sequence[int],
        feature_columns: Iterable[Any],
        model_dir: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = tf.nn.relu,
        dropout: float | None = None,
        gradient_clip_norm: float | None = None,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: dict[Any, float] | None = None,
        input_layer_min_slice_size: int | None = None,
    ) -> None:
        network = Network(
            list(feature_columns),
            hidden_units,
            optimizer,
            activation_fn,
            dropout,
            embedding_lr_multipliers,
            input_layer_min_slice_size,
        )
        model_fn = network_model_fn(head, network, gradient_clip_norm)
        super().__init__(model_fn, model_dir, config, None, feature_engineering_fn)


SHIMS = [Alias("tensorflow.contrib.learn.python.learn.estimators.dnn", __name__, "tf.keras.Model")]
