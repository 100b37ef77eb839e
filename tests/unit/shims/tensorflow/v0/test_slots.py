import pytest
import tensorflow as tf


def train(reuse):
    """The variables after one step, where `reuse` is set before the optimizer is built."""
    with tf.Graph().as_default(), tf.Session() as session:
        with tf.variable_scope("tower") as scope:
            weight = tf.get_variable("w", initializer=1.0)
            if reuse:
                scope.reuse_variables()
            steps = [tf.train.AdamOptimizer(0.5).minimize(weight**2) for _ in range(2)]
            steps.append(tf.train.ExponentialMovingAverage(0.5).apply([weight]))
            assert tf.get_variable_scope().reuse == reuse
        session.run(tf.global_variables_initializer())
        for step in steps:
            session.run(step)
        return session.run({v.op.name: v for v in tf.global_variables()})


def test_slots_are_made_under_reuse_as_they_are_without_it():
    assert train(reuse=True) == train(reuse=False)


def test_the_scripts_own_missing_variable_is_still_an_error():
    with tf.variable_scope("tower", reuse=True), pytest.raises(ValueError, match="does not exist"):
        tf.get_variable("w", [])
