"""`to_layer` with the idioms of real model functions, and of the TF2 programs around them."""

import functools
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_slim as slim
from tensorflow.python.framework.function import Defun

import tf1compat
from tf1compat._diagnostics import log
from tf1compat.testing import assert_same_model

pytestmark = pytest.mark.tf2

X = np.arange(6, dtype=np.float32).reshape(3, 2) / 4


def dense(x):
    return slim.fully_connected(x, 2, tf.tanh)


def with_a_closure(x):
    @tf.custom_gradient
    def rounded(value):
        only_for_the_gradient = tf.exp(value)
        return tf.round(value), lambda gradient: gradient * only_for_the_gradient * tf.log(2.0)

    return rounded(2 * x)


def with_an_override(x, numbers=iter(range(1000))):  # noqa: B008
    name, factor = f"Reversed{next(numbers)}", tf.reduce_sum(x)
    tf.RegisterGradient(name)(lambda op, gradient: -factor * gradient * op.outputs[0])
    with tf.get_default_graph().gradient_override_map({"Identity": name}):
        return tf.identity(x)


def with_a_defun(x):
    @Defun(python_grad_func=lambda op, gradient: 5 * gradient)
    def doubled(value):
        return 2 * value

    return tf.reshape(doubled(x), x.shape)


@pytest.mark.parametrize("model_fn", [tf.nn.silu, with_a_closure, with_an_override, with_a_defun])
def test_a_custom_gradient_is_kept(model_fn):
    layer = tf1compat.to_layer(lambda x: model_fn(x))
    assert_same_model(lambda x: model_fn(x), layer, X, gradients=True)
    model = keras.Sequential([keras.Input([2], 3), keras.layers.Dense(2), layer])
    model.compile("sgd", "mse")
    model.fit(X, X, 3, verbose=0)
    model.export("exported", input_signature=[tf.TensorSpec(X.shape)])
    exported = tf.saved_model.load("exported")
    np.testing.assert_allclose(exported.serve(X), model(X), atol=1e-6)


def test_a_layer_that_is_frozen_before_its_first_call():
    layer = tf1compat.to_layer(dense)
    layer.trainable = False
    model = keras.Sequential([keras.Input([2]), keras.layers.Dense(2), layer])
    before = layer.get_weights()[0]
    for trainable in False, True:
        layer.trainable = trainable
        model.compile("sgd", "mse")
        model.fit(X, X, verbose=0)
        assert np.any(layer.get_weights()[0] != before) == trainable


def test_a_checkpoint_of_tf2_holds_the_weights():
    saved, restored = tf1compat.to_layer(dense), tf1compat.to_layer(dense)
    expected, _ = saved(X), restored(X)
    tf.train.Checkpoint(net=restored).restore(tf.train.Checkpoint(net=saved).save("./model"))
    np.testing.assert_array_equal(restored(X), expected)


@pytest.mark.parametrize("is_called_inside", [False, True])
def test_an_arg_scope_around_the_layer_lasts(is_called_inside):
    def model_fn(x):
        return slim.flatten(slim.bias_add(x))

    layer = tf1compat.to_layer(model_fn)
    with slim.arg_scope([slim.bias_add], activation_fn=tf.negative):
        if is_called_inside:
            layer(X)
        else:
            layer = tf1compat.to_layer(model_fn)
    np.testing.assert_array_equal(layer(X[:2]), -X[:2])


def test_a_wrapper_that_sets_the_mode_itself():
    def net(x, is_training=True):
        return x + is_training

    def factory(is_training):
        return functools.wraps(net)(lambda x, **options: net(x, is_training=is_training, **options))

    for model_fn in factory(False), functools.wraps(net)(lambda x: net(x, False)):
        np.testing.assert_array_equal(tf1compat.to_layer(model_fn)(X, training=True), X)


def test_a_wrapper_builds_the_layer_from_a_shape():
    layer = tf1compat.to_layer(dense)
    model = keras.Sequential([keras.Input([3, 2]), keras.layers.TimeDistributed(layer)])
    np.testing.assert_allclose(model(X[None])[0], layer(X), atol=1e-6)


def test_autograph_leaves_the_model_alone():
    def model_fn(x):
        assert model_fn.__code__ is inspect_caller()
        return dense(x)

    def inspect_caller():
        return sys._getframe(1).f_code

    layer = tf1compat.to_layer(model_fn)
    assert tf.function(lambda x: layer(x))(X).shape == X.shape


def numbered(x, training, numbers=iter(range(1000))):  # noqa: B008
    return slim.fully_connected(x, 2, scope=f"fc{next(numbers)}")


@pytest.mark.parametrize(
    ("model_fn", "expected"),
    [
        (numbered, "which only evaluation makes"),
        (lambda x, isTrain=False: x + isTrain, "net(x, isTrain=training)"),
        (lambda x: tf.layers.batch_normalization(x, training=True), "even in evaluation"),
        (lambda x: x * tf.placeholder_with_default(1.0, [], "keep"), "'keep' keeps its default"),
        (lambda x: x * tf.to_float(tf.train.create_global_step()), "Keras does not advance"),
    ],
)
def test_what_training_would_get_wrong_is_said(model_fn, expected, capsys):
    log.forget_warnings()
    layer = tf1compat.to_layer(model_fn)
    for training in False, True:
        layer(X, training=training)
    assert expected in capsys.readouterr().err
