import inspect
import pickle
import types

import pytest
import tensorflow as tf

from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat._tf.seeds import hooks


def next_seed():
    return tf.get_seed(None)[1]


def test_every_rule_finds_its_function():
    assert tf.contrib.slim.losses and tf.layers.Conv2D and tf.contrib.image.rotate
    assert hooks.missing == []


def test_ops_from_before_the_seed_count():
    tf.nn.dropout(tf.ones([2]), 0.5)
    tf.set_random_seed(3)
    assert tf.get_seed(None) == (3, 17)


def test_hidden_ops_do_not_count():
    tf.set_random_seed(3)
    tf.constant(1)
    with hidden_ops(tf.get_default_graph()).building():
        tf.nn.dropout(tf.ones([2]), 0.5)
    assert next_seed() == 1


def test_each_graph_has_its_own_count():
    tf.random_uniform([2])
    with tf.Graph().as_default():
        tf.set_random_seed(3)
        tf.constant(1)
        assert next_seed() == 1


def test_ops_keep_their_own_seed_or_none():
    assert tf.random_uniform([2]).op.get_attr("seed2") == 0
    tf.set_random_seed(3)
    assert tf.random_uniform([2], seed=9).op.get_attr("seed2") == 9


def test_bad_arguments_get_tensorflows_error_and_the_count_goes_on():
    tf.set_random_seed(3)
    with pytest.raises(ValueError, match="rate"):
        tf.nn.dropout(tf.ones([2]), rate=2)
    with pytest.raises(TypeError):
        tf.split()
    before = next_seed()
    tf.random_uniform([2])
    assert next_seed() == before + 7


def test_a_constant_that_a_rule_reads_can_still_be_fed():
    training = tf.constant(True)
    tf.layers.dropout(tf.ones([2]), 0.0, training=training)
    assert tf.get_default_graph().is_feedable(training)


def test_keras_sees_the_parameters_of_a_layers_call():
    assert inspect.getfullargspec(tf.keras.layers.Dropout.call).args[1:] == ["inputs", "training"]
    assert inspect.getfullargspec(tf.keras.layers.Flatten.call).varkw is None


def test_public_functions_keep_their_identity():
    assert pickle.loads(pickle.dumps(tf.zeros)) is tf.compat.v2.zeros


def test_a_function_that_changed_is_left_alone_and_named(monkeypatch):
    warnings = []
    monkeypatch.setattr(hooks, "missing", [])
    monkeypatch.setattr(hooks, "warn_once", warnings.append)
    module = types.ModuleType("ops")
    module.split = stock = lambda renamed: renamed
    hooks._replace("split", lambda f: hooks._with_rule(lambda value: None, f), module)
    assert module.split is stock
    tf.random_uniform([2])
    assert not warnings
    tf.set_random_seed(3)
    tf.random_uniform([2])
    assert "ops.split" in warnings[0]
