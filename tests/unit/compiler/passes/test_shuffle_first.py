"""A shuffle moves before the work that enlarges its rows, if that work cannot fail."""

import pytest
import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import outline, planned
from tf1compat._compiler.passes.shuffle_first import shuffle_first


def shuffled(enlarge):
    tf.train.shuffle_batch([enlarge(indices(9))], 2, 8, 4)
    return planned()


def test_small_rows_are_shuffled_and_then_enlarged():
    before = shuffled(lambda index: tf.ones([99]) * tf.to_float(index))
    assert outline(before).endswith("Map Shuffle")
    assert outline(shuffle_first(before)).endswith("Shuffle Map")


@pytest.mark.parametrize(
    "enlarge",
    [
        lambda index: tf.gather(tf.ones([9, 99]), index),
        lambda index: tf.random_uniform([99], seed=1) + tf.to_float(index),
    ],
    ids=["may fail", "seeded"],
)
def test_the_shuffle_stays_behind_work_whose_order_matters(enlarge):
    before = shuffled(enlarge)
    assert shuffle_first(before) is before
