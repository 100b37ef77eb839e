"""Calls the names that old projects use most, apart from those in tests/parity/shims."""

import pytest
import tensorflow as tf
from tensorflow.contrib import framework, layers, metrics, slim
from tensorflow.python.framework import ops, tensor_shape
from tensorflow.python.ops import array_ops, control_flow_ops
from tensorflow.python.util import nest

from tests.parity.shims import results


def evaluate(fetches):
    with tf.train.MonitoredSession() as session:
        return results.plain(session.run(fetches))


def images():
    return tf.ones([1, 4, 4, 1])


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: slim.max_pool2d(images(), 4), [[[[1]]]]),
        (lambda: slim.avg_pool2d(images(), 4), [[[[1]]]]),
        (lambda: slim.dropout(tf.ones([2]), is_training=tf.constant(False)), [1, 1]),
        (lambda: tf.reduce_max(slim.dropout(tf.ones([99]), 0.5)), 2),
        (lambda: tf.reduce_max(tf.layers.dropout(tf.ones([99]), training=True)), 2),
        (lambda: tf.shape(slim.repeat(images(), 2, slim.conv2d, 3, 1)), [1, 4, 4, 3]),
        (lambda: slim.softmax(tf.zeros([1, 2])), [[0.5, 0.5]]),
        (lambda: slim.one_hot_encoding(tf.constant([1]), 2), [[0, 1]]),
        (lambda: slim.l2_regularizer(2.0)(tf.constant([3.0])), 9),
        (lambda: slim.variable("v", [1], initializer=tf.ones_initializer()), [1]),
        (lambda: tf.constant(slim.utils.last_dimension(images().shape)), 1),
        (lambda: slim.model_variable("v", [1], initializer=tf.ones_initializer()), [1]),
        (lambda: slim.utils.collect_named_outputs("ends", "one", tf.constant(1)), 1),
        (lambda: tf.constant(len(slim.losses.get_regularization_losses())), 0),
        (lambda: slim.create_global_step(), 0),
        (lambda: framework.get_or_create_global_step(), 0),
        (lambda: tf.shape(layers.xavier_initializer_conv2d()([2, 3])), [2, 3]),
        (lambda: tf.shape(layers.variance_scaling_initializer()([2, 3])), [2, 3]),
        (lambda: layers.optimize_loss(tf.exp(tf.Variable(0.0)) * 6, None, 0.1, "SGD"), 6),
        (lambda: metrics.streaming_mean_iou(images(), images(), 2)[1], [[0, 0], [0, 16]]),
        (lambda: tf.contrib.distributions.Normal(1.0, 2.0).variance(), 4),
        (lambda: tf.shape(tf.contrib.signal.stft(tf.ones([16]), 8, 4)), [3, 5]),
        (
            lambda: tf.shape(tf.contrib.signal.inverse_stft(tf.ones([3, 5], "complex64"), 8, 4)),
            [16],
        ),
        (lambda: tf.constant(tf.make_ndarray(tf.contrib.util.make_tensor_proto([7]))), [7]),
        (lambda: tf.shape(tf.contrib.keras.initializers.he_normal()([2, 3])), [2, 3]),
        (lambda: control_flow_ops.cond(tf.constant(False), lambda: 1, lambda: 2), 2),
        (lambda: control_flow_ops.Assert(True, [1]), None),
        (lambda: array_ops.unstack([1, 2]), [1, 2]),
        (lambda: tf.constant([isinstance(images(), ops.Tensor), nest.is_sequence([])]), [1, 1]),
        (lambda: tf.shape(tf.ones(tensor_shape.matrix(2, 3))), [2, 3]),
    ],
)
def test_an_old_name_gives_its_value(build, expected):
    assert evaluate(build()) == expected
