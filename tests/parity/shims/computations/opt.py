"""`contrib.opt`."""

import os
import tempfile

import tensorflow as tf

from tests.parity.shims.results import outcome


def moving_average():
    weight = tf.Variable(8.0, name="weight")
    optimizer = tf.contrib.opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.25), 0.5)
    step = optimizer.minimize(weight * weight)
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        session.run(tf.global_variables_initializer())
        session.run(step)
        session.run(step)
        path = optimizer.swapping_saver().save(session, os.path.join(folder, "swapped"))
        stored = {n: tf.train.load_variable(path, n) for n, _ in tf.train.list_variables(path)}
    return [stored, outcome(optimizer.swapping_saver, [weight])]


COMPUTATIONS = [moving_average]
