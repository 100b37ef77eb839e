"""Draws whole models from the common layers. It also runs on TensorFlow 1.15 and Python 3.7.

A model reads and augments pictures, has convolutions and a dense or recurrent head, a loss and an
optimizer, and then builds a second tower and some more random ops after the gradients.
"""

import random

import numpy as np
import tensorflow as tf

from tests.parity.seeds.calls import next_seed, op_seeds

slim, cells = tf.contrib.slim, tf.nn.rnn_cell
PICTURES = np.sin(np.arange(8 * 10 * 10 * 3, dtype=np.float32)).reshape(8, 10, 10, 3) / 2 + 0.5
AUGMENTATIONS = [
    tf.image.random_flip_left_right,
    tf.image.random_flip_up_down,
    tf.image.per_image_standardization,
    lambda image: tf.image.random_brightness(image, 0.2),
    lambda image: tf.image.random_contrast(image, 0.5, 1.5),
    lambda image: tf.image.resize_image_with_crop_or_pad(image, 12, 9),
    lambda image: tf.image.resize_images(image, [11, 11]),
    lambda image: tf.image.crop_to_bounding_box(image, _below(2), 0, 8, 8),
    lambda image: tf.cond(_below(2) > 0, lambda: image * tf.random_uniform([]), lambda: image),
    lambda image: image + tf.random_normal(tf.shape(image), stddev=0.1),
]
INITIALIZERS = [
    lambda: None,
    lambda: tf.truncated_normal_initializer(stddev=0.1),
    lambda: tf.random_normal_initializer(0, 0.02),
    lambda: tf.random_uniform_initializer(-0.1, 0.1),
    tf.variance_scaling_initializer,
    slim.xavier_initializer,
]
ACTIVATIONS = [
    tf.nn.relu,
    tf.nn.relu6,
    tf.nn.elu,
    tf.nn.leaky_relu,
    tf.nn.softplus,
    tf.tanh,
    lambda x: tf.maximum(x, 0.2 * x),
    lambda x: 0.6 * x + 0.4 * tf.abs(x),
    lambda x: x * tf.sigmoid(x),
]
LOSSES = [
    lambda y, x: tf.losses.sparse_softmax_cross_entropy(y, x),
    lambda y, x: tf.losses.softmax_cross_entropy(tf.one_hot(y, 8), x, label_smoothing=0.1),
    lambda y, x: tf.losses.mean_squared_error(tf.one_hot(y, 8, 1.0, 0.0), x),
    lambda y, x: slim.losses.sigmoid_cross_entropy(x, tf.one_hot(y, 8)),
    lambda y, x: -tf.reduce_sum(tf.one_hot(y, 8) * tf.log(tf.nn.softmax(x) + 1e-8)),
    lambda y, x: tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=x)),
    lambda y, x: tf.reduce_mean(tf.norm(x - tf.one_hot(y, 8), axis=1) ** 2) / 2,
]
OPTIMIZERS = [
    tf.train.GradientDescentOptimizer,
    tf.train.AdamOptimizer,
    tf.train.RMSPropOptimizer,
    lambda rate: tf.train.MomentumOptimizer(rate, 0.9),
]


def _below(limit):
    return tf.random_uniform([], 0, limit, tf.int32)


class Model:
    """Builds the model of this number in the default graph.

    Attributes:
        fetches: Tensors that depend on every kind of random op.
    """

    def __init__(self, number):
        self._random = random.Random(number)
        self._masks = []
        self._has_loop = False
        tf.set_random_seed(number)
        self._training = self._pick(True, True, False, tf.placeholder_with_default(True, []))
        self._keep = self._pick(0.5, 0.8, tf.placeholder_with_default(0.75, []))
        images, labels = self._batch()
        towers = self._random.getstate()
        with tf.variable_scope("net", use_resource=self._pick(False, False, True)):
            self._random.setstate(towers)
            logits = self._network(images)
        loss = self._pick(*LOSSES)(labels, logits) + tf.losses.get_regularization_loss()
        tf.summary.scalar("loss", loss)
        if not self._has_loop:
            self._train(loss)
        tf.train.Saver()
        with tf.variable_scope("net", reuse=True):
            self._random.setstate(towers)
            self._network(tf.random_normal([2, 8, 8, 3]))
        weights = [tf.reduce_sum(tf.abs(variable)) for variable in tf.trainable_variables()]
        pictures = tf.reduce_sum(images * PICTURES[0, :8, :8], [1, 2, 3])
        self.fetches = [labels, pictures, weights, self._masks, tf.random_uniform([2])]

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _batch(self):
        if self._pick(False, True):
            image, label = tf.train.slice_input_producer([PICTURES, tf.range(8)], num_epochs=1)
        else:
            label = tf.train.range_input_producer(8, num_epochs=1).dequeue()
            image = tf.placeholder_with_default(tf.gather(PICTURES, label), [None, None, 3])
        for _ in range(self._pick(0, 1, 2, 3)):
            image = self._pick(*AUGMENTATIONS)(image)
        row = [tf.random_crop(image, [8, 8, 3]), label]
        smaller = self._pick(False, True)
        if self._pick(False, True):
            return tf.train.batch(row, 4, allow_smaller_final_batch=smaller)
        return tf.train.shuffle_batch(row, 4, 40, 20, allow_smaller_final_batch=smaller)

    def _network(self, x):
        steps = self._conv, self._conv, self._normalize, self._dropout, self._activate, self._resize
        for index in range(self._pick(1, 2, 3, 4, 5)):
            with tf.variable_scope(f"layer{index}"):
                x = self._pick(*steps)(x)
        x = self._pick(slim.flatten, tf.layers.flatten, self._pool, self._recur, self._attend)(x)
        for index in range(self._pick(0, 1, 2)):
            with tf.variable_scope(f"head{index}"):
                x = self._pick(self._dense, self._normalize, self._dropout, self._activate)(x)
        with tf.variable_scope("logits"):
            return self._dense(x)

    def _weights(self, *shape):
        if self._pick(False, False, True):
            return tf.Variable(tf.truncated_normal(shape, stddev=0.1))
        initializer, regularizer = self._pick(*INITIALIZERS)(), self._regularizer()
        return tf.get_variable("w", shape, initializer=initializer, regularizer=regularizer)

    def _regularizer(self):
        return self._pick(None, None, slim.l2_regularizer(0.1), tf.nn.l2_loss)

    def _conv(self, x):
        size, stride, rate = self._pick(1, 3), self._pick(1, 2), self._pick(1, 1, 2)
        channels, regularizer = int(x.shape[-1]), self._regularizer()
        return self._pick(
            lambda: tf.nn.conv2d(x, self._weights(size, size, channels, 4), [1] * 4, "SAME"),
            lambda: tf.layers.conv2d(x, 4, size, stride, "same", kernel_regularizer=regularizer),
            lambda: tf.layers.conv2d_transpose(x, 2, size, stride, self._pick("same", "valid")),
            lambda: slim.conv2d(x, 4, size, rate=rate, weights_regularizer=regularizer),
            lambda: slim.conv2d(x, 4, size, stride, normalizer_fn=slim.batch_norm),
            lambda: slim.conv2d_transpose(x, 2, size, stride),
            lambda: slim.separable_conv2d(x, 4, size, 1),
        )()

    def _dense(self, x):
        return self._pick(
            lambda: tf.matmul(x, self._weights(int(x.shape[1]), 8)) + tf.Variable(tf.zeros([8])),
            lambda: tf.layers.dense(x, 8, kernel_initializer=self._pick(*INITIALIZERS)()),
            lambda: slim.fully_connected(x, 8, weights_regularizer=self._regularizer()),
        )()

    def _normalize(self, x):
        def by_hand():
            mean, variance = tf.nn.moments(x, list(range(len(x.shape) - 1)))
            return (x - mean) / tf.sqrt(variance + 1e-5)

        updates = self._pick(None, tf.GraphKeys.UPDATE_OPS)
        return self._pick(
            by_hand,
            lambda: tf.layers.batch_normalization(x, training=self._training),
            lambda: slim.batch_norm(x, is_training=self._training, updates_collections=updates),
            lambda: slim.layer_norm(x),
            lambda: tf.nn.l2_normalize(x, -1),
        )()

    def _dropout(self, x):
        dropout = self._pick(
            lambda x: tf.nn.dropout(x, self._keep),
            lambda x: tf.layers.dropout(x, 1 - self._keep, training=self._training),
            lambda x: slim.dropout(x, self._keep, is_training=self._training),
        )
        self._masks.append(dropout(tf.ones([6])))
        return dropout(x)

    def _activate(self, x):
        return self._pick(*ACTIVATIONS)(x)

    def _resize(self, x):
        return self._pick(
            lambda: slim.max_pool2d(x, 2, padding="SAME"),
            lambda: tf.layers.average_pooling2d(x, 2, 1, "same"),
            lambda: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")[:, 1:],
            lambda: tf.image.resize_images(x, [4, 4], tf.image.ResizeMethod.NEAREST_NEIGHBOR),
            lambda: tf.concat([x, x + tf.zeros_like(x)], 3),
            lambda: tf.add_n(tf.split(tf.tile(x, [1, 1, 1, 2]), 2, 3)),
        )()

    def _pool(self, x):
        return self._pick(tf.reduce_mean, tf.reduce_max, tf.reduce_sum)(x, [1, 2])

    def _attend(self, x):
        rows = tf.reduce_mean(x, 2)
        return tf.reduce_sum(rows * tf.nn.softmax(tf.layers.dense(rows, 1), 1), 1)

    def _recur(self, x):
        rows = tf.reduce_mean(x, 2)[:, :2]
        kind = self._pick(cells.BasicRNNCell, cells.GRUCell, cells.BasicLSTMCell, cells.LSTMCell)
        cell = kind(3)
        if self._pick(False, True):
            cell = cells.MultiRNNCell([cells.DropoutWrapper(cell, 1.0, self._keep), kind(3)])
        if self._pick(False, True):
            return tf.nn.static_rnn(cell, tf.unstack(rows, axis=1), dtype=tf.float32)[0][-1]
        # The count ends at the gradient of a loop.
        self._has_loop = True
        return tf.nn.dynamic_rnn(cell, rows, dtype=tf.float32)[0][:, -1]

    def _train(self, loss):
        step = tf.train.get_or_create_global_step()
        rate = self._pick(0.1, tf.train.exponential_decay(0.1, step, 10, 0.9))
        optimizer = self._pick(*OPTIMIZERS)(rate)
        if self._pick(False, True):
            slim.learning.create_train_op(loss, optimizer)
        else:
            weights = tf.trainable_variables()
            gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, weights), 5.0)
            optimizer.apply_gradients(list(zip(gradients, weights)), step)  # noqa: B905 (3.7)
        if self._pick(False, True):
            tf.train.ExponentialMovingAverage(0.9, step).apply(tf.trainable_variables())


def seeds(number):
    """The op seeds of a model in order, and the one that the next op would get."""
    with tf.Graph().as_default() as graph:
        Model(number)
        return [*op_seeds(graph.get_operations()), next_seed()]


def values(number):
    """What a model's random ops give in its two steps, as one flat list."""
    with tf.Graph().as_default():
        fetches = Model(number).fetches
        with tf.train.MonitoredSession() as session:
            steps = [session.run(fetches) for _ in range(2)]
    return [round(float(v), 4) for array in tf.nest.flatten(steps) for v in np.ravel(array)]
