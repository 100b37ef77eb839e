"""The metrics that contrib.learn's heads report, each as a pair of a value and an update op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .constants import MetricKey, PredictionKey


def binary(labels: tf.Tensor, predictions: Any, weights: Any, thresholds: Any) -> dict[str, Any]:
    """For a column of labels that are 0 or 1."""
    chances, truth = predictions[PredictionKey.LOGISTIC], tf.cast(labels, tf.bool)
    metrics = {
        MetricKey.ACCURACY: accuracy(labels, predictions[PredictionKey.CLASSES], weights),
        MetricKey.PREDICTION_MEAN: _mean(chances, weights),
        MetricKey.LABEL_MEAN: _mean(labels, weights),
        MetricKey.ACCURACY_BASELINE: _mean(labels, weights),
        **_areas(truth, chances, weights, MetricKey.AUC, MetricKey.AUC_PR),
    }
    for threshold in thresholds:
        guesses = chances >= threshold
        metrics[MetricKey.ACCURACY_MEAN % threshold] = tf.metrics.accuracy(truth, guesses, weights)
        for key, metric in (
            (MetricKey.PRECISION_MEAN, tf.metrics.precision_at_thresholds),
            (MetricKey.RECALL_MEAN, tf.metrics.recall_at_thresholds),
        ):
            value, update = metric(truth, chances, [threshold], weights)
            metrics[key % threshold] = value[0], update[0]
    return metrics


def multi_label(labels: Any, predictions: Any, weights: Any, class_ids: Any) -> dict[str, Any]:
    """For a matrix of labels that are 0 or 1."""
    chances, truth = predictions[PredictionKey.PROBABILITIES], tf.cast(labels, tf.bool)
    classes = predictions[PredictionKey.CLASSES]
    metrics = {
        MetricKey.ACCURACY: tf.metrics.accuracy(tf.cast(labels, tf.int64), classes, weights),
        **_areas(truth, chances, weights, MetricKey.AUC, MetricKey.AUC_PR),
        **per_class(labels, classes, predictions, weights, class_ids),
    }
    for index in class_ids:
        keys = MetricKey.CLASS_AUC % index, MetricKey.CLASS_AUC_PR % index
        metrics |= _areas(
            _column(truth, index), _column(chances, index), _column(weights, index), *keys
        )
    return metrics


def per_class(
    labels: Any, classes: Any, predictions: Any, weights: Any, class_ids: Sequence[int]
) -> dict[str, Any]:
    """The means for each of some classes. `labels` and `classes` have a column for each class."""
    matrices = {
        MetricKey.CLASS_LABEL_MEAN: labels,
        MetricKey.CLASS_PREDICTION_MEAN: classes,
        MetricKey.CLASS_PROBABILITY_MEAN: predictions[PredictionKey.PROBABILITIES],
        MetricKey.CLASS_LOGITS_MEAN: predictions[PredictionKey.LOGITS],
    }
    return {
        key % index: _mean(_column(matrix, index), _column(weights, index))
        for index in class_ids
        for key, matrix in matrices.items()
    }


def accuracy(labels: tf.Tensor, classes: tf.Tensor, weights: Any) -> Any:
    """For one class in each row."""
    return tf.metrics.accuracy(tf.reshape(labels, [-1, 1]), tf.reshape(classes, [-1, 1]), weights)


def _areas(truth: Any, chances: Any, weights: Any, roc_key: str, pr_key: str) -> dict[str, Any]:
    return {
        roc_key: tf.metrics.auc(truth, chances, weights),
        pr_key: tf.metrics.auc(truth, chances, weights, curve="PR"),
    }


def _mean(values: tf.Tensor, weights: Any) -> Any:
    return tf.metrics.mean(tf.cast(values, tf.float32), weights)


def _column(matrix: Any, index: int) -> Any:
    """One class's column. Weights may be absent, or have one column for all classes."""
    if matrix is None or matrix.shape[1:] == [1]:
        return matrix
    return matrix[:, index : index + 1]
