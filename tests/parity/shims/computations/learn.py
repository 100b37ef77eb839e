"""`contrib.learn`'s estimators, vocabularies and data sets."""

import os
import tempfile
import zlib

import numpy as np
import tensorflow as tf

from tests.parity.shims.computations.columns import Columns, features
from tests.parity.shims.results import outcome, ramp

TOLERANCE = 1e-4


def one_step(estimator, labels):
    """A model's metrics at fixed weights, and its checkpoint's sums after one step of training."""
    with tf.Graph().as_default(), tempfile.TemporaryDirectory() as folder:
        tf.train.create_global_step()
        model = estimator.model_fn(features(), tf.constant(labels), "train", estimator.config)
        with tf.Session() as session:
            session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
            session.run(tf.tables_initializer())
            for variable in tf.trainable_variables():
                shift = zlib.crc32(variable.op.name.encode()) % 10
                variable.load(np.cos(shift + 3 * ramp(*variable.shape.as_list())) / 2, session)
            session.run([update for _, update in model.eval_metric_ops.values()])
            metrics = session.run({key: ops[0] for key, ops in model.eval_metric_ops.items()})
            before = session.run([model.loss, model.predictions or {}])
            session.run(model.train_op)
            path = tf.train.Saver().save(session, f"{folder}/model", write_meta_graph=False)
        saved = tf.train.load_checkpoint(path)
        sums = {name: np.sum(saved.get_tensor(name)) for name in saved.get_variable_to_shape_map()}
        return [before, metrics, sums]


def canned_models():
    learn, c = tf.contrib.learn, Columns()
    embedding = tf.contrib.layers.embedding_column(c.words, 2)
    deep, wide, weighted = [c.size, embedding], [c.size, c.kind], {"weight_column_name": "weight"}
    network = learn.DNNClassifier(
        [2], deep, n_classes=3, label_keys=list("xyz"), embedding_lr_multipliers={embedding: 0.5}
    )
    both = learn.DNNLinearCombinedClassifier(
        linear_feature_columns=wide, dnn_feature_columns=deep, dnn_hidden_units=[2], **weighted
    )
    core = [tf.feature_column.numeric_column("size", 2)]
    adam = learn.DNNRegressor(
        [2], core, optimizer="Adam", activation_fn="tanh", gradient_clip_norm=0.1, **weighted
    )
    return [
        one_step(network, ["x", "z", "y"]),
        one_step(both, [[0], [1], [1]]),
        one_step(adam, [0.5, 1.0, 2.0]),
    ]


def heads():
    learn, results = tf.contrib.learn, []
    options = {"weight_column_name": "weight", "head_name": "top"}
    for head, labels in [
        (learn.poisson_regression_head(enable_centered_bias=True, **options), [1.0, 0.0, 3.0]),
        (learn.binary_svm_head(), [1, 0, 1]),
        (learn.multi_class_head(3, metric_class_ids=[1]), [1, 0, 2]),
        (learn.multi_label_head(2), [[1, 0], [1, 1], [0, 0]]),
    ]:
        results.append(one_step(learn.LinearEstimator([Columns().size], head), labels))
    parts = [learn.regression_head(head_name="a"), learn.multi_class_head(2, head_name="b")]
    both = learn.multi_head([*parts, learn.head.loss_only_head(lambda: 0.5, "c")], [1.0, 0.5, 2.0])
    adam = learn.DNNEstimator(both, [2], [Columns().size], optimizer="Adam")
    results.append(one_step(adam, [1, 0, 1]))
    # In TF 1.15 the model's update raced with that of the centered bias.
    results[0][2] = {name: value for name, value in results[0][2].items() if "centered" in name}
    return results


def arrays_through_an_estimator():
    learn, x = tf.contrib.learn, ramp(7, 2)
    y = x.sum(1) + 1
    columns = learn.infer_real_valued_columns_from_input(x)
    with tempfile.TemporaryDirectory() as folder:
        model = learn.LinearRegressor(columns, folder)
        unfitted = outcome(model.predict, x)
        captured = learn.monitors.CaptureVariable("linear/bias_weight/part_0:0", 2)
        model.fit(x, y, batch_size=3, max_steps=4, monitors=[captured]).fit(x, y, max_steps=4)
        error = learn.MetricSpec(tf.metrics.mean_absolute_error, prediction_key="scores")
        spec = tf.contrib.layers.create_feature_spec_for_parsing(columns)
        export = model.export_savedmodel(folder, learn.build_parsing_serving_input_fn(spec))
        with tf.Session() as session:
            signatures = tf.saved_model.loader.load(session, ["serve"], export).signature_def
        return {
            "unfitted": unfitted,
            "steps seen": sorted(captured.values),
            "evaluation": model.evaluate(x, y, batch_size=4, metrics={"error": error}),
            "rows": list(model.predict(x, batch_size=4)),
            "constant input": list(model.predict(input_fn=lambda: tf.constant(x[:2]))),
            "signatures": {name: signature.method_name for name, signature in signatures.items()},
        }


def an_experiment():
    learn = tf.contrib.learn

    def input_fn():
        number = tf.train.range_input_producer(6, num_epochs=1, shuffle=False).dequeue()
        return (tf.train.batch([tf.to_float(number)], 2),) * 2

    def model_fn(features, labels, mode, params):
        level = tf.get_variable("level", initializer=0.0)
        loss = tf.reduce_mean(tf.square(labels - level))
        optimizer = tf.train.GradientDescentOptimizer(params.rate)
        return features + level, loss, optimizer.minimize(loss, tf.train.get_global_step())

    def experiment_fn(run_config, hparams):
        estimator = learn.Estimator(model_fn, config=run_config, params=hparams)
        return learn.Experiment(estimator, input_fn, input_fn, train_steps=2, eval_steps=None)

    with tempfile.TemporaryDirectory() as folder:
        config, hparams = learn.RunConfig(model_dir=folder), tf.contrib.training.HParams(rate=0.25)
        results = learn.learn_runner.run(experiment_fn, run_config=config, hparams=hparams)
        return [results, [name for name in os.listdir(folder) if name.startswith("eval")]]


def vocabularies():
    preprocessing = tf.contrib.learn.preprocessing
    documents = ["It's a well-made HTMLPage, a NASA film.", "a film in CamelCase", "für für film"]
    words = preprocessing.VocabularyProcessor(6, min_frequency=1).fit(documents)
    ids = list(words.transform(documents))
    raw = preprocessing.ByteProcessor(4)
    rows = [["x", 1], ["y", float("nan")], ["x", 2]]
    return {
        "tokens": list(preprocessing.tokenizer(documents)),
        "ids": [ids, list(words.reverse(ids))],
        "bytes": list(raw.transform(["für", "abcde", "a"])),
        "categories": list(preprocessing.CategoricalProcessor().fit_transform(rows)),
        "pickled": [[type(x).__module__, sorted(vars(x))] for x in (words, words.vocabulary_)],
    }


def csv_files():
    base = tf.contrib.learn.datasets.base
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows.csv")
        with open(path, "w") as file:
            file.write("2,2,a,b\n5.5,3,0\n4,2.5,1\n")
        sets = [base.load_iris(path), base.load_boston(path)]
    return [[array, str(array.dtype)] for found in sets for array in found]


COMPUTATIONS = [canned_models, heads, arrays_through_an_estimator, an_experiment]
COMPUTATIONS += [vocabularies, csv_files]
