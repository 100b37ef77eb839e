"""The public names of TF 1.x that `tf.compat.v1` has changed."""

import pytest
import tensorflow as tf


@pytest.mark.parametrize(
    ("arguments", "scope"),
    [
        (lambda x: ("decode", [x]), "decode/"),
        (lambda x: ("decode", [x], None), "decode/"),
        (lambda x: (None, (x,), "default"), "default/"),
        (lambda x: (None, "default", [x]), "default/"),
    ],
)
def test_the_values_may_come_second(arguments, scope):
    with tf.Graph().as_default():
        value = tf.constant(1)
    with tf.name_scope(*arguments(value)) as name:
        assert name == scope
        assert tf.get_default_graph() is value.graph


def test_two_lists_are_still_an_error():
    with pytest.raises(TypeError, match="default_name"):
        tf.name_scope("decode", [], [])


def test_a_local_server_runs_the_job_called_local():
    with tf.device("/job:local"):
        value = tf.constant(1) + 1
    with tf.Session(tf.train.Server.create_local_server().target) as session:
        assert session.run(value) == 2
