"""The metrics of a contrib.learn estimator, and the loop that computes them."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow.compat.v1 as tf

from ..metric_spec import MetricSpec


def metric_ops(metrics: dict[Any, Any] | None, features: Any, labels: Any, predictions: Any) -> Any:
    """Builds the `metrics` of `evaluate`.

    A value is a MetricSpec, or a function of the predictions and the labels. The key of such a
    function may be a pair of the metric's name and the entry of the predictions that it gets.
    """
    if not isinstance(metrics, dict | None):
        raise ValueError(f"metrics maps names to metrics, so it cannot be {metrics!r}")
    only_label = labels
    if isinstance(labels, dict) and len(labels) == 1:
        (only_label,) = labels.values()
    ops = {}
    for name, metric in sorted((metrics or {}).items(), key=str):
        if isinstance(metric, MetricSpec):
            ops[name] = metric.create_metric_ops(features, labels, predictions)
        elif isinstance(name, tuple) != isinstance(predictions, dict):
            raise ValueError(
                f"Metric {name!r} must be named by a pair (name, prediction key) if the "
                f"predictions are a dictionary, and only then. They are {predictions}."
            )
        elif isinstance(name, tuple):
            title, key = name
            has_own = isinstance(labels, dict) and key in labels
            ops[title] = metric(predictions[key], labels[key] if has_own else only_label)
        else:
            ops[name] = metric(predictions, only_label)
    return ops


def run(metrics: dict[str, Any], steps: int | None, creator: Any, hooks: Any) -> dict[str, Any]:
    """Updates the metrics `steps` times, or until the input ends, and returns their values."""
    values, updates = {tf.GraphKeys.GLOBAL_STEP: tf.train.get_global_step()}, []
    if tf.GraphKeys.GLOBAL_STEP in metrics:
        raise ValueError("The results have a 'global_step' already: rename that metric")
    for name, ops in metrics.items():
        values[name], *update = ops if isinstance(ops, list | tuple) else [ops]
        updates += update
    update_all, final = tf.group(*updates), tf.train.FinalOpsHook(values)
    with tf.train.MonitoredSession(creator, [*hooks, final]) as session:
        done = 0
        while not (session.should_stop() or done == (steps or None)):
            session.run(update_all)
            done += 1
    return final.final_ops_values


def write_summary(folder: str, results: dict[str, Any]) -> None:
    """Logs an evaluation, and writes its numbers for TensorBoard."""
    step = results[tf.GraphKeys.GLOBAL_STEP]
    shown = (f"{k} = {v}" for k, v in sorted(results.items()) if not isinstance(v, bytes))
    tf.logging.info("Evaluation at step %d: %s", step, ", ".join(shown))
    summary = tf.Summary()
    for name, value in results.items():
        if isinstance(value, numbers.Real) and name != tf.GraphKeys.GLOBAL_STEP:
            summary.value.add(tag=name, simple_value=float(value))
    writer = tf.summary.FileWriterCache.get(folder)
    writer.add_summary(summary, step)
    writer.flush()
