"""The functions that make contrib.learn's heads.

In all of them, `label_name` picks the labels from a dictionary, `weight_column_name` is the feature
that weights each row's loss, and `head_name` is the variable scope and a suffix of each metric's
key. `enable_centered_bias` adds a bias that is trained on its own to predict the labels' mean.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from .._arguments import argument_names
from . import _heads
from ._heads import Head
from ._multi_head import LossOnlyHead, MultiHead


def regression_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    link_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> Head:
    """A head with the squared error. `link_fn` maps the logits to the predictions."""
    common = label_name, weight_column_name, enable_centered_bias, head_name
    return _heads.RegressionHead(label_dimension, *common, link_fn=link_fn or tf.identity)


def poisson_regression_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    label_dimension: int = 1,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
) -> Head:
    """A head for counts, whose logits are the logarithms of their means."""
    common = label_name, weight_column_name, enable_centered_bias, head_name
    return _heads.PoissonHead(label_dimension, *common, link_fn=tf.exp)


def multi_class_head(
    n_classes: int,
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Sequence[float] | None = None,
    metric_class_ids: Sequence[int] | None = None,
    loss_fn: Callable[..., tf.Tensor] | None = None,
    label_keys: Sequence[str] | None = None,
) -> Head:
    """A head for one class in each row. Two classes have one logit.

    `thresholds` are for the metrics of two classes. `metric_class_ids` and `label_keys`, the
    classes' names, are for more. `loss_fn(labels, logits, weights)` replaces the cross entropy.
    """
    _check_classes(n_classes, metric_class_ids, loss_fn)
    common = label_name, weight_column_name, enable_centered_bias, head_name, loss_fn
    if n_classes == 2:
        if metric_class_ids or label_keys:
            name = "label_keys" if label_keys else "metric_class_ids"
            raise ValueError(f"{name} needs more than two classes")
        return _heads.BinaryHead(1, *common, thresholds or (0.5,))
    if label_keys and len(label_keys) != n_classes:
        raise ValueError(f"There are {len(label_keys)} label_keys for {n_classes} classes")
    return _heads.MultiClassHead(n_classes, *common, metric_class_ids or (), label_keys)


def multi_label_head(
    n_classes: int,
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Sequence[float] | None = None,
    metric_class_ids: Sequence[int] | None = None,
    loss_fn: Callable[..., tf.Tensor] | None = None,
) -> Head:
    """A head for any number of classes in each row. As in TF 1.15, no metric uses `thresholds`."""
    _check_classes(n_classes, metric_class_ids, loss_fn)
    common = label_name, weight_column_name, enable_centered_bias, head_name, loss_fn
    return _heads.MultiLabelHead(n_classes, *common, metric_class_ids or ())


def binary_svm_head(
    label_name: str | None = None,
    weight_column_name: str | None = None,
    enable_centered_bias: bool = False,
    head_name: str | None = None,
    thresholds: Sequence[float] | None = None,
) -> Head:
    """A head with the hinge loss. As in TF 1.15, no metric uses `thresholds`."""
    return _heads.SvmHead(1, label_name, weight_column_name, enable_centered_bias, head_name)


def loss_only_head(loss_fn: Callable[[], Any], head_name: str | None = None) -> Head:
    """A part of a `multi_head` that adds the losses that `loss_fn()` returns, and has no logits."""
    return LossOnlyHead(loss_fn, head_name)


def multi_head(heads: Sequence[Any], loss_weights: Sequence[float] | None = None) -> Head:
    """Several named heads on one model. Its predictions are keyed by (head's name, key)."""
    if not all(getattr(head, "head_name", None) for head in heads):
        raise ValueError("Give each head of a multi_head a head_name")
    if loss_weights and len(loss_weights) != len(heads):
        raise ValueError(f"There are {len(heads)} heads, but {len(loss_weights)} loss_weights.")
    return MultiHead(heads, loss_weights or [1.0] * len(heads))


def no_op_train_fn(loss: Any) -> tf.Operation:
    """A `train_op_fn` for a model that builds its own train op afterwards."""
    return tf.no_op()


def _check_classes(count: int | None, class_ids: Any, loss_fn: Any) -> None:
    if count is None or count < 2:
        raise ValueError(f"A classifier needs two or more classes, but n_classes is {count}")
    if unknown := [index for index in class_ids or () if not 0 <= index < count]:
        raise ValueError(f"metric_class_ids has {unknown}, but the classes are 0 to {count - 1}")
    for name in ("labels", "logits", "weights") if loss_fn else ():
        if name not in argument_names(loss_fn):
            raise ValueError(f"loss_fn needs a parameter called {name!r}")


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.estimators.head",
        __name__,
        "tf.keras.losses and tf.keras.metrics",
    )
]
