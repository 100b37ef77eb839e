"""The shuffles of `tf1compat.data` over whole epochs, restarts and clusters."""

import collections

import numpy as np
import pytest
import tensorflow as tf

from tests.unit.data.streams import failing_at, order_of
from tf1compat import data

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
Pair = collections.namedtuple("Pair", "number extra")


@pytest.mark.parametrize("seed", [None, 1])
def test_one_epoch_of_sorted_classes_is_mixed_as_by_a_full_queue(seed):
    tf.random.set_seed(0 if seed else None)
    labels = Dataset.from_tensor_slices(np.repeat(np.arange(10), 500))
    batches = data.shuffle_batch(labels, 50, 5000, 100, seed=seed)
    assert np.mean([len(set(batch)) for batch in batches.as_numpy_iterator()]) > 9.1
    tf.random.set_seed(None)


@pytest.mark.parametrize(("capacity", "minimum"), [(400, 0), (400, 150), (110, 100)])
def test_the_pool_reaches_its_capacity_and_never_exceeds_it(capacity, minimum):
    order = order_of(data.shuffle_queue(Dataset.range(9000), capacity, minimum, seed=1))
    assert sorted(order) == list(range(9000))
    assert (order - np.arange(9000)).max() == capacity - 1


def test_each_pass_without_a_seed_has_a_new_order():
    shuffled = data.shuffle_queue(Dataset.range(300), 1000, 10)
    assert order_of(shuffled).tolist() != order_of(shuffled).tolist()


def test_elements_of_any_kind_stay_whole_and_resume_from_a_checkpoint():
    def row(n):
        extra = {
            "sparse": tf.sparse.from_dense([n + 1, 0]),
            "ragged": tf.ragged.range([n % 4, 1]),
            "text": tf.strings.as_string(n),
            "nothing": None,
        }
        return Pair(n, extra)

    elements = Dataset.range(400).map(row)
    shuffled = data.shuffle_queue(elements, 200, 10)
    assert shuffled.element_spec == elements.element_spec
    iterator, resumed = iter(shuffled), iter(shuffled)
    seen = [next(iterator) for _ in range(50)]
    tf.train.Checkpoint(input=resumed).read(tf.train.Checkpoint(input=iterator).write("position"))
    seen += resumed
    assert sorted(int(number) for number, _ in seen) == list(range(400))
    for number, extra in seen[::20]:
        assert extra["sparse"].values[0] - 1 == int(extra["text"].numpy()) == number
        assert extra["ragged"].row_lengths()[0] == number % 4


def test_a_shuffled_dataset_knows_its_length_and_ends_when_errors_are_ignored():
    assert len(data.shuffle_batch(Dataset.range(1000), 10, 500, 10)) == 100
    endless = data.shuffle_queue(Dataset.range(9).repeat(), 500, 10)
    assert endless.cardinality() == tf.data.INFINITE_CARDINALITY
    shuffled = data.shuffle_queue(failing_at(3, Dataset.range(300)), 500, 10)
    assert len(order_of(shuffled.ignore_errors())) == 299


def test_the_workers_of_a_cluster_agree_on_the_order_of_a_growing_pool(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"worker": ["localhost:1", "localhost:2"]}}')
    first, second = (order_of(data.shuffle_queue(Dataset.range(300), 500, 10)) for _ in range(2))
    assert first.tolist() == second.tolist() != list(range(300))
