"""Small TF1 models. Run on TensorFlow 1.15, this module trains them into `checkpoints/`."""

import json
import os
from pathlib import Path

import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).resolve().parent / "checkpoints"
RATE = 0.1
PICTURES = np.random.RandomState(0).rand(4, 6, 6, 2).astype(np.float32)
WORDS = np.random.RandomState(1).randint(7, size=(4, 5)).astype(np.int32)
LABELS = np.array([0, 1, 2, 1], np.int32)


def convnet(images, is_training):
    slim = tf.contrib.slim
    net = slim.conv2d(
        images,
        4,
        3,
        normalizer_fn=slim.batch_norm,
        normalizer_params={"is_training": is_training, "decay": 0.9},
        weights_regularizer=slim.l2_regularizer(0.1),
        scope="conv1",
    )
    net = tf.reshape(net, [net.get_shape()[0].value, -1])
    net = tf.layers.dense(net, 5, tf.nn.leaky_relu)
    return tf.matmul(net, tf.Variable(tf.truncated_normal([5, 3], stddev=0.5)))


def rnn(words):
    table = tf.get_variable("embedding", [7, 3], partitioner=tf.fixed_size_partitioner(2))
    cell = tf.nn.rnn_cell.BasicLSTMCell(2)
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.nn.embedding_lookup(table, words), dtype=tf.float32)
    return tf.layers.dense(outputs[:, -1], 3, name="head")


MODELS = {"convnet": (convnet, PICTURES, {"is_training": True}), "rnn": (rnn, WORDS, {})}


def record(name):
    """Saves after three steps, and returns what the checkpoint gives, also in later steps."""
    model_fn, inputs, mode = MODELS[name]
    prefix = os.path.join(name, "model")
    with tf.Graph().as_default(), tf.Session() as session:
        logits = model_fn(tf.constant(inputs), **mode)
        tf.losses.sparse_softmax_cross_entropy(LABELS, logits)
        loss, step = tf.losses.get_total_loss(), tf.train.create_global_step()
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
            train = tf.train.MomentumOptimizer(RATE, 0.0).minimize(loss, step)
        average = tf.train.ExponentialMovingAverage(0.5).apply(tf.trainable_variables())
        session.run(tf.global_variables_initializer())
        for op in [train, average] * 3:
            session.run(op)
        saver = tf.train.Saver(save_relative_paths=True)
        saver.save(session, prefix, write_meta_graph=False)
        results = {"losses": [float(session.run([loss, train])[0]) for _ in range(3)]}
        results["trained"] = {
            v.op.name: session.run(v).tolist() for v in tf.global_variables() if "moving_" in v.name
        }
    with tf.Graph().as_default(), tf.Session() as session:
        batch = tf.train.batch(tf.train.slice_input_producer([inputs, LABELS]), len(inputs))[0]
        logits = tf.identity(model_fn(batch, **dict.fromkeys(mode, False)), "logits")
        tf.train.Saver().restore(session, prefix)
        tf.train.export_meta_graph(f"{prefix}.meta", strip_default_attrs=True)
        results["logits"] = session.run(logits, {batch: inputs}).tolist()
        frozen = tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, ["logits"]
        )
        tf.train.write_graph(frozen, name, "frozen.pb", as_text=False)
        if name == "convnet":
            averages = tf.train.ExponentialMovingAverage(0.5).variables_to_restore()
            tf.train.Saver(averages).restore(session, prefix)
            results["averaged"] = session.run(logits, {batch: inputs}).tolist()
    return results


def results(name):
    """What TensorFlow 1.15 gave for a model."""
    return json.loads((FOLDER / "results.json").read_text())[name]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    os.chdir(FOLDER)
    Path("results.json").write_text(json.dumps({name: record(name) for name in MODELS}) + "\n")
