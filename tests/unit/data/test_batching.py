"""The batchers of `tf1compat.data`, as someone who migrates by hand uses them."""

import numpy as np
import pytest
import tensorflow as tf

from tests.unit.data.streams import rows
from tf1compat import data

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset


def test_the_last_batch_is_dropped_unless_it_is_asked_for():
    dropped = data.batch(Dataset.range(5), 2)
    assert (rows(dropped), dropped.element_spec.shape) == ([[0, 1], [2, 3]], [2])
    assert rows(data.batch(Dataset.range(5), 2, 2, allow_smaller_final_batch=True))[-1] == [4]


def test_padding_goes_with_sparse_tensors_and_dicts():
    def row(size):
        return {"dense": tf.range(size), "sparse": tf.sparse.from_dense(tf.range(size))}

    (batch,) = data.batch(Dataset.range(2, 4).map(row), 2, dynamic_pad=True)
    assert batch["dense"].numpy().tolist() == [[0, 1, 0], [0, 1, 2]]
    assert tf.sparse.to_dense(batch["sparse"]).numpy().tolist() == [[0, 1, 0], [0, 1, 2]]


def test_chunks_are_regrouped_and_declared_shapes_are_checked():
    chunks = Dataset.range(1, 4).map(tf.range)
    assert rows(data.batch(chunks, 3, enqueue_many=True)) == [[0, 0, 1], [0, 1, 2]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        rows(data.batch(chunks, 1, shapes=[[1]]))


def test_joins_go_on_until_the_last_dataset_ends():
    parts = [Dataset.range(1), Dataset.range(10, 13)]
    assert rows(data.prefetch_queue(data.batch_join(parts, 2))) == [[0, 10], [11, 12]]
    assert sorted(np.ravel(rows(data.shuffle_batch_join(parts, 2, 8, 2)))) == [0, 10, 11, 12]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: data.batch([tf.constant(1)], 2), TypeError, "to_dataset"),
        (lambda: data.batch(Dataset.range(3), 2.0), TypeError, "batch_size must be an integer"),
        (lambda: data.batch(Dataset.range(3).map(tf.range), 2), ValueError, "dynamic_pad"),
        (lambda: data.batch(Dataset.range(3), 2, shapes=[[], []]), ValueError, "2 entries"),
        (lambda: data.shuffle_batch(Dataset.range(3), 2, 4, 4), ValueError, "below capacity 4"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_unpadded_rows_keep_their_own_shapes():
    groups = data.batch_unpadded(Dataset.range(1, 4).map(lambda size: {"x": tf.range(size)}), 2)
    assert rows(groups) == [({"x": [0]}, {"x": [0, 1]})]


def test_rows_are_filtered_one_by_one_or_within_a_chunk():
    pairs = Dataset.range(5).map(lambda number: (number % 2 == 0, number))
    assert rows(data.filter_rows(pairs)) == [0, 2, 4]
    assert rows(data.batch(data.filter_rows(pairs.batch(2)), 3, enqueue_many=True)) == [[0, 2, 4]]
