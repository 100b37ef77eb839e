"""Shuffling that mixes as a full queue does, without waiting for the queue to fill."""

import collections

import numpy as np
import pytest
import tensorflow as tf

from tests.tf2.streams import failing_at, past_errors
from tf1compat import data
from tf1compat.data import _shuffling
from tf1compat.data._pool import Pool

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
Pair = collections.namedtuple("Pair", "number extra")


def order_of(dataset):
    return np.concatenate(list(dataset.batch(10**5).as_numpy_iterator()))


def boxed(numbers, shuffle):
    """Shuffles the numbers as part of rows whose shapes vary."""
    return shuffle(numbers.map(lambda n: (n, tf.range(n % 3)))).map(lambda n, _: n)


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


@pytest.mark.parametrize("capacity", [1000, 10**6, 2**31 - 1])
def test_the_first_batch_waits_for_the_minimum_and_one_batch(capacity):
    arrived = tf.Variable(0)
    rows = Dataset.range(10**7).map(lambda n: (n, arrived.assign_add(1)))
    shuffled = _shuffling.shuffle_rows(rows, Pool(capacity, 101, 10), None, ahead=False)
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.inject_prefetch = False
    iterator = iter(shuffled.with_options(options))
    for _ in range(10):
        next(iterator)
        assert arrived.numpy() == 111


def test_a_seed_gives_one_order_however_rows_are_stored_or_grouped():
    pool, seeds, numbers = Pool(700, 30, 8), (1, 2), Dataset.range(2000)
    order = order_of(_shuffling.shuffle_rows(numbers, pool, seeds)).tolist()
    in_boxes = boxed(numbers, lambda rows: _shuffling.shuffle_rows(rows, pool, seeds))
    assert order_of(in_boxes).tolist() == order
    for size in (7, 5000):
        chunks = _shuffling.shuffle_chunks(Dataset.zip((numbers.batch(size),)), pool, seeds)
        assert order_of(chunks.unbatch().map(lambda n: n)).tolist() == order
    assert order_of(_shuffling.shuffle_rows(numbers, pool, (1, 3))).tolist() != order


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

    rows = Dataset.range(400).map(row)
    shuffled = data.shuffle_queue(rows, 200, 10)
    assert shuffled.element_spec == rows.element_spec
    iterator, resumed = iter(shuffled), iter(shuffled)
    seen = [next(iterator) for _ in range(50)]
    tf.train.Checkpoint(input=resumed).read(tf.train.Checkpoint(input=iterator).write("position"))
    seen += resumed
    assert sorted(int(number) for number, _ in seen) == list(range(400))
    for number, extra in seen[::20]:
        assert extra["sparse"].values[0] - 1 == int(extra["text"].numpy()) == number
        assert extra["ragged"].row_lengths()[0] == number % 4


@pytest.mark.parametrize("length", [0, 5, 35])
def test_an_input_that_ends_early_comes_out_whole(length):
    shuffled = data.shuffle_queue(Dataset.range(length), 1000, 30)
    assert sorted(shuffled.as_numpy_iterator()) == list(range(length))


@pytest.mark.parametrize(
    "shuffle",
    [
        lambda rows: _shuffling.shuffle_rows(rows, Pool(300, 20, 4), None),
        lambda rows: _shuffling.shuffle_rows(rows, Pool(30, 20, 4), None),
        lambda rows: _shuffling.shuffle_rows(rows, Pool(900, 800, 4), (1, 2), is_short=True),
        lambda rows: boxed(rows, lambda r: _shuffling.shuffle_rows(r, Pool(300, 20, 4), None)),
    ],
    ids=["growing", "filled at once", "exact order", "boxed"],
)
@pytest.mark.parametrize("bad", [7, 450])
def test_no_row_is_lost_when_the_input_raises(shuffle, bad):
    rows, errors = past_errors(shuffle(failing_at(bad, Dataset.range(500))))
    assert (sorted(rows), errors) == ([n for n in range(500) if n != bad], 1)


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
