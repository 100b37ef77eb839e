import json

import numpy as np
import pytest
import tensorflow as tf

X = [1.0, 2.0, 3.0, 4.0]
# Each step of gradient descent on X closes this share of the gap between the weight and 2.
SHARE = 2 * 0.05 * np.mean(np.square(X))


def from_queue():
    (x,) = tf.train.slice_input_producer([X], num_epochs=3, shuffle=False)
    x = tf.train.batch([x], 4)
    return {"x": x}, 2 * x


def from_dataset():
    return tf.data.Dataset.from_tensor_slices(X).repeat(3).batch(4).map(lambda x: ({"x": x}, 2 * x))


def from_arrays():
    x = np.float32(X)
    return tf.estimator.inputs.numpy_input_fn({"x": x}, 2 * x, 4, num_epochs=3, shuffle=False)()


def model_fn(features, labels, mode):
    y = features["x"] * tf.get_variable("weight", initializer=0.0)
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, predictions=y)
    loss = tf.reduce_mean(tf.square(y - labels))
    step = tf.train.GradientDescentOptimizer(0.05).minimize(loss, tf.train.get_global_step())
    metrics = {"mean_label": tf.metrics.mean(labels)}
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step, eval_metric_ops=metrics)


def weight_after(steps):
    return pytest.approx(2 * (1 - (1 - SHARE) ** steps))


@pytest.mark.parametrize("input_fn", [from_queue, from_dataset, from_arrays])
def test_train_evaluate_and_predict(input_fn):
    estimator = tf.estimator.Estimator(model_fn, "model").train(input_fn)
    assert estimator.get_variable_value("weight") == weight_after(3)
    metrics = estimator.evaluate(input_fn)
    assert (metrics["global_step"], metrics["mean_label"]) == (3, 5)
    predictions = list(estimator.predict(input_fn))
    assert (len(predictions), predictions[0]) == (12, weight_after(3))


def test_an_export_serves_examples():
    def receive(params=None):
        example = tf.placeholder(dtype=tf.string, shape=[], name="tf_example")
        x = tf.parse_single_example(example, {"x": tf.FixedLenFeature([], tf.int64)})["x"]
        features = {"x": tf.expand_dims(tf.cast(x, dtype=tf.float32), axis=0)}
        return tf.estimator.export.ServingInputReceiver(features, {"example": example})

    estimator = tf.estimator.Estimator(model_fn, "model").train(from_queue, steps=2)
    folder = estimator.export_savedmodel("export", receive)
    example = tf.train.Example()
    example.features.feature["x"].int64_list.value.append(1)
    with tf.Session() as session:
        signature = tf.saved_model.load(session, ["serve"], folder).signature_def["serving_default"]
        feeds = {signature.inputs["example"].name: example.SerializeToString()}
        assert session.run(signature.outputs["output"].name, feeds)[0] == weight_after(2)


def test_train_and_evaluate():
    metrics, _ = tf.estimator.train_and_evaluate(
        tf.estimator.Estimator(model_fn, "model"),
        tf.estimator.TrainSpec(from_queue, max_steps=2),
        tf.estimator.EvalSpec(from_dataset),
    )
    assert metrics["global_step"] == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda columns: tf.estimator.LinearClassifier(columns, "model"),
        lambda columns: tf.estimator.DNNClassifier([8], columns, "model"),
    ],
)
def test_a_canned_estimator_learns(make):
    def input_fn():
        return {"x": tf.constant([-2.0, -1.0, 1.0, 2.0])}, tf.constant([0, 0, 1, 1])

    estimator = make([tf.feature_column.numeric_column("x")]).train(input_fn, steps=200)
    assert estimator.evaluate(input_fn, steps=1)["accuracy"] == 1


def test_a_strategy_on_one_machine_trains():
    config = tf.estimator.RunConfig(train_distribute=tf.distribute.OneDeviceStrategy("/cpu:0"))
    estimator = tf.estimator.Estimator(model_fn, "model", config).train(from_dataset)
    assert estimator.get_variable_value("weight") == weight_after(3)


def test_a_strategy_across_workers_is_refused(monkeypatch):
    strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
    cluster = {"chief": ["localhost:1"], "worker": ["localhost:2"]}
    task = {"type": "chief", "index": 0}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
    with pytest.raises(NotImplementedError, match="multi-worker"):
        tf.estimator.RunConfig(train_distribute=strategy)


def test_what_is_gone_says_what_to_use():
    with pytest.raises(AttributeError, match="Forests"):
        tf.estimator.BoostedTreesRegressor()


def test_a_tpu_estimator_runs_without_a_tpu():
    tpu = tf.contrib.tpu

    def input_fn(params):
        rows = tf.data.Dataset.from_tensor_slices(X).repeat(3)
        return rows.batch(params["batch_size"]).map(lambda x: ({"x": x}, 2 * x))

    def tpu_model_fn(features, labels, mode, params):
        spec = model_fn(features, labels, mode)
        if mode == tf.estimator.ModeKeys.PREDICT:
            return tpu.TPUEstimatorSpec(mode, {"y": spec.predictions})
        metrics = (lambda values: {"mean_label": tf.metrics.mean(values)}, [labels])
        return tpu.TPUEstimatorSpec(mode, None, spec.loss, spec.train_op, metrics)

    config = tpu.RunConfig(model_dir="model", tpu_config=tpu.TPUConfig(iterations_per_loop=2))
    sizes = {f"{mode}_batch_size": 4 for mode in ("train", "eval", "predict")}
    estimator = tpu.TPUEstimator(tpu_model_fn, config=config, use_tpu=False, **sizes)
    estimator.train(input_fn, max_steps=2)
    assert estimator.evaluate(input_fn)["mean_label"] == 5
    assert next(estimator.predict(input_fn))["y"] == weight_after(2)
    assert tpu.TPUEstimator is tf.estimator.tpu.TPUEstimator

    receive = tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.constant([1.0])})
    folder = estimator.export_saved_model("export", receive)
    assert tf.saved_model.contains_saved_model(folder.decode())


def test_the_input_hook_makes_training_go_on_where_it_stopped():
    def add_rows(features, mode):
        step = tf.train.get_global_step().assign_add(1)
        update = tf.group(tf.get_variable("sum", initializer=0.0).assign_add(features), step)
        return tf.estimator.EstimatorSpec(mode, loss=features, train_op=update)

    estimator = tf.estimator.Estimator(add_rows, "model")
    for _ in range(2):
        hook = tf.contrib.data.CheckpointInputPipelineHook(estimator)
        estimator.train(lambda: tf.data.Dataset.from_tensor_slices(X), [hook], steps=2)
    assert estimator.get_variable_value("sum") == sum(X)


def test_the_old_import_paths_lead_to_the_same_classes():
    from tensorflow.compat.v1.estimator import ModeKeys
    from tensorflow.estimator.export import ServingInputReceiver
    from tensorflow.python.estimator.estimator import Estimator
    from tensorflow_estimator import estimator

    assert Estimator is estimator.Estimator is tf.estimator.Estimator
    assert ModeKeys is tf.estimator.ModeKeys
    assert ServingInputReceiver is tf.estimator.export.ServingInputReceiver
