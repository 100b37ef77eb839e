import tensorflow as tf

from tests.parity.shims import results


def test_dataset_transformations_drop_the_remainder():
    data = tf.contrib.data
    rows = tf.data.Dataset.range(5).apply(data.sloppy_interleave(tf.data.Dataset.from_tensors, 1))
    batched = rows.apply(data.batch_and_drop_remainder(2))
    padded = rows.map(tf.range).apply(data.padded_batch_and_drop_remainder(2, [None]))
    batches = tf.data.Dataset.zip((batched, padded)).make_one_shot_iterator().get_next()
    assert results.drain(batches) == [[[0, 1], [[0], [0]]], [[2, 3], [[0, 1, 0], [0, 1, 2]]]]
