"""contrib.learn's training loop: monitors, schedules, configuration and bad input."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import learn

X, Y = np.arange(4.0), np.ones(4, np.float32)


def model_fn(features, labels, mode):
    """A model whose loss grows by one at each step."""
    step = tf.train.get_global_step()
    level = tf.get_variable("level", initializer=0.0)
    return features, tf.identity(level), tf.group(level.assign_add(1.0), step.assign_add(1))


def constant_input():
    return {"x": tf.ones([2, 1])}, tf.ones([2])


def test_a_validation_monitor_stops_training_that_gets_worse():
    estimator = learn.Estimator(model_fn, "model", learn.RunConfig(save_checkpoints_steps=1))
    monitor = learn.monitors.ValidationMonitor(
        X, Y, every_n_steps=1, early_stopping_rounds=2, check_interval_secs=0
    )
    estimator.fit(X, Y, steps=50, monitors=[monitor])
    assert (monitor.early_stopped, monitor.best_step, monitor.best_value) == (True, 1, 1.0)
    assert estimator.get_variable_value("global_step") < 6


def test_params_can_be_replaced_where_the_model_takes_them():
    estimator = learn.Estimator(lambda x, y, params: (x, y * params, tf.no_op()), "model", None, 1)
    assert estimator.set_params(params=3.0).get_params() == {"params": 3.0}
    with pytest.raises(ValueError, match="Only 'params'"):
        estimator.set_params(rate=1)
    with pytest.raises(ValueError, match="does not take them"):
        learn.Estimator(model_fn, "model").set_params(params=3.0)


def test_iterators_are_read_once_and_predictions_keep_their_order():
    estimator = learn.Estimator(model_fn, "model").fit(iter(X[:, None]), iter(Y), batch_size=3)
    assert estimator.get_variable_value("global_step") == 2
    assert learn.SKCompat(estimator).predict(X, batch_size=3).tolist() == X[:, None].tolist()


def test_an_experiment_trains_evaluates_and_exports_a_core_estimator():
    def core_model_fn(features, labels, mode):
        predictions, loss, train_op = model_fn(features, labels, mode)
        return tf.estimator.EstimatorSpec(mode, predictions, loss, train_op)

    def serving_input_fn():
        fed = {"x": tf.placeholder(tf.float32, [None, 1])}
        return tf.estimator.export.ServingInputReceiver(fed, fed)

    experiment = learn.Experiment(
        tf.estimator.Estimator(core_model_fn, config=learn.RunConfig(model_dir="model")),
        constant_input,
        constant_input,
        train_steps=4,
        eval_steps=1,
        train_steps_per_iteration=2,
        export_strategies=learn.make_export_strategy(serving_input_fn, exports_to_keep=1),
    )
    results, (export,) = experiment.continuous_train_and_eval()
    assert results == {"loss": 4.0, "global_step": 4}
    assert [bytes(path) for path in Path("model/export/Servo").iterdir()] == [export]


def test_a_run_config_finds_its_place_in_the_cluster(monkeypatch):
    cluster = {"master": ["m:1"], "ps": ["p:1"], "worker": ["w:1", "w:2"]}
    described = {"cluster": cluster, "task": {"type": "worker", "index": 1}, "environment": "cloud"}
    monkeypatch.setenv("TF_CONFIG", json.dumps(described))
    config = learn.RunConfig()
    assert (config.master, config.is_chief, config.num_worker_replicas) == ("grpc://w:2", False, 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda e: e.fit(), ValueError, "There is no input"),
        (lambda e: e.fit(X, Y[:3]), ValueError, "one number of rows"),
        (lambda e: e.fit(X[:0], Y[:0]), ValueError, "x has no rows"),
        (
            lambda e: e.fit(input_fn=constant_input, batch_size=2),
            ValueError,
            "leave out batch_size",
        ),
        (lambda e: e.evaluate(X, Y), learn.NotFittedError, "model has no checkpoint"),
        (lambda e: e.export("folder"), NotImplementedError, "Use export_savedmodel"),
        (lambda e: learn.Estimator(model_fn, params={}), ValueError, "does not take them"),
    ],
)
def test_bad_calls_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call(learn.Estimator(model_fn, "model"))
