import collections

import pytest
import tensorflow as tf

from tests.parity.shims import results


def test_dataset_transformations_drop_the_remainder():
    data = tf.contrib.data
    rows = tf.data.Dataset.range(5).apply(data.sloppy_interleave(tf.data.Dataset.from_tensors, 1))
    batched = rows.apply(data.batch_and_drop_remainder(2))
    padded = rows.map(tf.range).apply(data.padded_batch_and_drop_remainder(2, [None]))
    batches = tf.data.Dataset.zip((batched, padded)).make_one_shot_iterator().get_next()
    assert results.drain(batches) == [[[0, 1], [[0], [0]]], [[2, 3], [[0, 1, 0], [0, 1, 2]]]]


Pair = collections.namedtuple("Pair", ["first", "second"])


@pytest.mark.parametrize("pack", [lambda part: (part,), lambda part: Pair(part, part)])
def test_windows_and_shape_checks_keep_the_structure_of_an_element(pack):
    data = tf.contrib.data
    rows = tf.data.Dataset.range(3).map(pack)
    checked = rows.apply(data.assert_element_shape(pack(tf.TensorShape([]))))
    windows = checked.apply(data.sliding_window_batch(2))
    assert windows.element_spec == pack(tf.TensorSpec([None], tf.int64))
