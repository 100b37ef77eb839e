"""In a TF2 process, only the graph of an input function gets TF 1.15's op seeds."""

import pytest
import tensorflow as tf

import tf1compat

pytestmark = pytest.mark.tf2


def shuffled():
    tf.set_random_seed(7)
    return tf.train.batch([tf.train.range_input_producer(8, 1).dequeue()], 8)


def seed_after_two_draws():
    tf.compat.v1.set_random_seed(1)
    tf.nn.dropout(tf.random.uniform([2]), 0.5)
    return tf.compat.v1.get_seed(None)[1]


def test_an_input_function_gets_the_order_of_tf_1_15():
    assert next(iter(tf1compat.to_dataset(shuffled))).numpy().tolist() == [1, 7, 4, 0, 3, 6, 5, 2]


def test_other_graphs_and_functions_keep_todays_seeds():
    tf1compat.to_dataset(shuffled)
    with tf.Graph().as_default():
        assert seed_after_two_draws() == 2
    assert tf.function(seed_after_two_draws, autograph=False)() == 2
