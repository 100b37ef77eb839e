"""The datasets of TF 1.2 to 1.4."""

import pytest
import tensorflow as tf


def rows(dataset):
    row, found = dataset.make_one_shot_iterator().get_next(), []
    with tf.train.MonitoredSession() as session:
        while True:
            found.append(tf.nest.map_structure(lambda value: value.tolist(), session.run(row)))
    return found


def test_the_early_parameters_work_anywhere_in_a_chain():
    Dataset = tf.contrib.data.Dataset
    pairs = Dataset.zip((Dataset.range(3), Dataset.from_tensor_slices([5, 6, 7]))).skip(1)
    products = pairs.map(lambda a, b: tf.to_int32(a) * b, num_threads=2, output_buffer_size=4)
    assert isinstance(products, tf.data.Dataset)
    assert rows(products.repeat(2).map(tf.negative, 2, 8).batch(3)) == [[-6, -14, -6], [-14]]
    with pytest.raises(ValueError, match="only one"):
        pairs.map(tf.add, num_threads=2, num_parallel_calls=2)


def test_a_sparse_batch_is_three_tensors():
    ragged = tf.contrib.data.Dataset.range(1, 3).map(lambda n: tf.fill([n], n))
    assert rows(ragged.dense_to_sparse_batch(2, [3])) == [
        ([[0, 0], [1, 0], [1, 1]], [1, 2, 2], [2, 3])
    ]


def test_files_are_read_in_order_by_the_old_path(tmp_path):
    from tensorflow.contrib.data.python.ops import dataset_ops

    for number in range(5):
        (tmp_path / f"{number}.txt").write_text(f"{number}\n")
    lines = dataset_ops.Dataset.list_files(f"{tmp_path}/*").flat_map(dataset_ops.TextLineDataset)
    iterator = tf.contrib.data.Iterator.from_dataset(lines.batch(5))
    with tf.Session() as session:
        session.run(iterator.initializer)
        assert b"".join(session.run(iterator.get_next())) == b"01234"
