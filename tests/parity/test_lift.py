"""A lifted function gives the values that the script's own ops gave."""

import numpy as np
import pytest
import tensorflow as tf

from tests.parity.harness import new_path, old_path, started
from tests.parity.pipelines import indices
from tf1compat import _config

TABLE = np.random.default_rng(0).random((9, 5000), np.float32) + 1


def by_an_image(index):
    return (tf.to_float(index) - TABLE[0]) / TABLE[1]


def by_statistics(index):
    table = tf.constant(TABLE)
    return (tf.gather(table, index) - tf.reduce_min(table, 0)) / tf.reduce_max(table)


@pytest.mark.parametrize("normalise", [by_an_image, by_statistics])
def test_arithmetic_on_a_large_constant_has_the_same_last_bits(normalise):
    def build():
        return tf.train.batch([normalise(indices(4))], 2)

    assert np.array_equal(new_path(build)["steps"], old_path(build)["steps"])


def test_an_enqueued_ref_variable_shows_its_value_at_the_dequeue():
    step = tf.Variable(0, use_resource=False)
    _, steps = tf.train.batch([indices(99), step], 2)
    advance = tf.assign_add(step, 1)
    with _config.override(engine="data", strict=False), started() as (session, _):
        for _ in range(4):
            now = session.run(advance)
            assert list(session.run(steps)) == [now, now]
