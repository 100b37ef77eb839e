"""A model whose checkpoint and outputs, beside this file, were saved on TF 1.15."""

import tensorflow as tf

from tests.parity.shims.results import ramp


def model():
    """One of each kind of layer that has variables; returns their outputs by name."""
    slim, layers, rnn = tf.contrib.slim, tf.contrib.layers, tf.contrib.rnn
    images, steps = tf.constant(ramp(2, 4, 4, 2)), tf.constant(ramp(2, 3, 2))
    ids = tf.constant([[0, 2, 2], [1, 0, 2]])
    outputs = {
        "slim.conv2d": slim.conv2d(images, 2, 3, normalizer_fn=slim.batch_norm),
        "slim.conv2d_transpose": slim.conv2d_transpose(images, 1, 2),
        "slim.separable_conv2d": slim.separable_conv2d(images, 2, 3, 1),
        "slim.stack": slim.stack(slim.flatten(images), slim.fully_connected, [3, 2]),
        "slim.batch_norm": slim.batch_norm(images, is_training=False, scale=True),
        "layers.batch_norm": layers.batch_norm(images, updates_collections=None, fused=False),
        "layers.layer_norm": layers.layer_norm(steps),
        "layers.instance_norm": layers.instance_norm(images),
        "layers.embed_sequence": layers.embed_sequence(ids, 3, 2),
        "layers.embed_sequence unique": layers.embed_sequence(ids, 3, 2, unique=True),
        "dense": tf.layers.dense(tf.layers.dense(steps, 2), 2),
        "Dense": tf.layers.Dense(2)(steps),
        "Dense.apply": tf.layers.Dense(2).apply(steps),
        "conv1d": tf.layers.max_pooling1d(tf.layers.conv1d(steps, 2, 2), 2, 1),
        "conv2d": tf.layers.max_pooling2d(tf.layers.conv2d(images, 2, 2), 2, 1),
        "conv2d_transpose": tf.layers.conv2d_transpose(images, 1, 2),
        "separable_conv2d": tf.layers.separable_conv2d(images, 2, 2),
        "batch_normalization": tf.layers.batch_normalization(images, training=tf.constant(True)),
    }
    cells = {
        "basic": rnn.BasicRNNCell(2),
        "lstm": rnn.LSTMCell(3, use_peepholes=True, num_proj=2),
        "multi": rnn.MultiRNNCell([rnn.DropoutWrapper(rnn.GRUCell(2)), rnn.BasicLSTMCell(2)]),
        "residual": rnn.ResidualWrapper(tf.nn.rnn_cell.LSTMCell(2)),
        "output": rnn.OutputProjectionWrapper(rnn.GRUCell(2), 3, tf.tanh),
        "input": rnn.InputProjectionWrapper(rnn.GRUCell(2), 3),
    }
    for name, cell in cells.items():
        outputs[name] = tf.nn.dynamic_rnn(cell, steps, dtype=tf.float32, scope=name)[0]
    embedder = rnn.EmbeddingWrapper(rnn.OutputProjectionWrapper(rnn.GRUCell(2), 1), 3, 2)
    outputs["embedding"] = rnn.static_rnn(embedder, tf.unstack(ids[..., None]), dtype=tf.float32)[0]

    def pair():
        return [rnn.GRUCell(2), rnn.GRUCell(1)]

    outputs["bidirectional"] = rnn.static_bidirectional_rnn(
        *pair(), tf.unstack(steps), dtype=tf.float32
    )[0]
    outputs["stack"] = rnn.stack_bidirectional_rnn(
        pair(), pair(), tf.unstack(steps), dtype=tf.float32, scope="unrolled"
    )[0]
    outputs["dynamic stack"] = rnn.stack_bidirectional_dynamic_rnn(
        pair(), pair(), steps, dtype=tf.float32, sequence_length=[3, 2]
    )[0]
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.AdamOptimizer())
    optimizer.minimize(tf.reduce_sum(outputs["dense"]), tf.train.get_or_create_global_step())
    return outputs
