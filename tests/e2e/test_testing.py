"""`assert_same_pipeline` in a process where the layer is installed, and eager mode is off."""

import pytest
import tensorflow as tf

from tf1compat import _config
from tf1compat.testing import assert_same_pipeline


def test_it_compares_with_real_queues_and_leaves_the_layer_as_it_was():
    def old():
        number = tf.train.range_input_producer(30, num_epochs=2, shuffle=False).dequeue()
        return tf.train.batch([number], 4, num_threads=2)

    def one_epoch_short():
        return tf.data.Dataset.range(30, output_type=tf.int32).shuffle(30).batch(4, True)

    with _config.override(strict=True):
        assert assert_same_pipeline(old) == "multiset"
        with pytest.raises(AssertionError, match="new ends after 28 rows"):
            assert_same_pipeline(old, one_epoch_short)
        assert _config.current().strict
    assert not tf.executing_eagerly()
    assert not tf.get_default_graph().get_operations()
