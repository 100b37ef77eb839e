"""Each old form of call equals its TF 1.15 form, and each TF 1.15 form is left alone."""

import numpy as np
import pytest
import tensorflow as tf

X = [[1.0, 2.0], [3.0, 5.0]]
ONE_HOT = [[1.0, 0.0], [0.0, 1.0]]


def evaluate(fetches):
    with tf.Session() as session:
        return np.array(session.run(fetches))


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.concat(1, [x, x]),
        lambda x: tf.concat(np.int64(-1), (x, x), "joined"),
        lambda x: tf.concat(tf.constant(1), [x, x]),
        lambda x: tf.concat(1, values=[x, x]),
        lambda x: tf.concat(concat_dim=1, values=[x, x]),
        lambda x: tf.concat([x, x], 1),
        lambda x: tf.concat([x, x], tf.placeholder_with_default(1, None)),
        lambda x: tf.concat(axis=1, values=[x, x]),
    ],
)
def test_concat(build):
    assert evaluate(build(tf.constant(X))).tolist() == [[1, 2, 1, 2], [3, 5, 3, 5]]


def test_concat_of_two_scalars_keeps_its_later_meaning():
    assert evaluate(tf.concat(3, 0)) == 3


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.split(1, 2, x),
        lambda x: tf.split(1, x.get_shape()[1], x, "halves"),
        lambda x: tf.split(1, 2, value=x),
        lambda x: tf.split(split_dim=1, num_split=2, value=x),
        lambda x: tf.split(x, 2, 1),
        lambda x: tf.split(X, [1, 1], tf.constant(1)),
        lambda x: tf.split(axis=1, num_or_size_splits=2, value=x),
    ],
)
def test_split(build):
    assert evaluate(build(tf.constant(X))).tolist() == [[[1], [3]], [[2], [5]]]


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.nn.softmax_cross_entropy_with_logits(X, ONE_HOT),
        lambda: tf.nn.softmax_cross_entropy_with_logits(X, labels=ONE_HOT, name="loss"),
        lambda: tf.nn.softmax_cross_entropy_with_logits(tf.transpose(X), ONE_HOT, 0),
        lambda: tf.nn.softmax_cross_entropy_with_logits(labels=ONE_HOT, logits=X),
        lambda: tf.nn.sparse_softmax_cross_entropy_with_logits(X, [0, 1], "loss"),
        lambda: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 1], logits=X),
        lambda: tf.nn.sigmoid_cross_entropy_with_logits([1.0, 2.0], [0.0, 1.0]),
        lambda: tf.nn.sigmoid_cross_entropy_with_logits(logits=[1.0, 2.0], targets=[0.0, 1.0]),
        lambda: tf.nn.sigmoid_cross_entropy_with_logits(logits=[1.0, 2.0], labels=[0.0, 1.0]),
    ],
)
def test_cross_entropy_takes_positional_logits_first(build):
    np.testing.assert_allclose(evaluate(build()), np.log1p(np.exp([1, -2])), rtol=1e-5)


@pytest.mark.parametrize("name", ["nce_loss", "sampled_softmax_loss"])
def test_sampled_losses_take_inputs_and_labels_in_either_order(name):
    loss, weights, biases = getattr(tf.nn, name), tf.constant(X), tf.zeros([2])
    inputs, labels = tf.constant(ONE_HOT), tf.constant([[0], [1]])
    sampled = {"sampled_values": (np.int64([1]), np.float32([[1], [1]]), np.float32([1]))}
    old = loss(weights, biases, inputs, labels, 1, 2, **sampled)
    new = loss(weights, biases, labels, inputs, 1, 2, **sampled)
    assert evaluate(old).tolist() == evaluate(new).tolist()


def test_resize_images_takes_a_height_and_a_width():
    image = tf.reshape(X, [2, 2, 1])
    old = tf.image.resize_images(image, 2, 4, tf.image.ResizeMethod.NEAREST_NEIGHBOR)
    assert evaluate(old)[..., 0].tolist() == [[1, 1, 2, 2], [3, 3, 5, 5]]
    assert tf.image.resize_images(image, [2, 4], 1).shape == [2, 4, 1]


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.reverse([X], [False, False, True])[0],
        lambda: tf.reverse(X, dims=[False, True]),
        lambda: tf.reverse(X, tf.constant([False, True])),
        lambda: [tf.reverse(row, [True]) for row in X],
        lambda: tf.reverse(X, [1]),
    ],
)
def test_reverse(build):
    assert evaluate(build()).tolist() == [[2, 1], [5, 3]]


def test_a_mask_that_tf_1_15_read_as_axes_stays_so_with_a_warning():
    with pytest.warns(UserWarning, match="dims=") as caught:
        reversed_twice = tf.reverse(X, [False, True])
    assert caught[0].filename == __file__
    assert evaluate(reversed_twice).tolist() == [[5, 3], [2, 1]]
