"""Shuffling that mixes as a full queue does, without waiting for the queue to fill."""

import numpy as np
import pytest
import tensorflow as tf

from tests.unit.data.streams import failing_at, order_of, past_errors, rows
from tf1compat import data
from tf1compat.data import _shuffling
from tf1compat.data._pool import Pool

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
v1 = tf.compat.v1


def boxed(numbers, shuffle):
    """Shuffles the numbers as part of rows whose shapes vary."""
    return shuffle(numbers.map(lambda n: (n, tf.range(n % 3)))).map(lambda n, _: n)


@pytest.mark.parametrize("capacity", [1000, 10**6, 2**31 - 1])
def test_the_first_batch_waits_for_the_minimum_and_one_batch(capacity):
    arrived = tf.Variable(0)
    counted = Dataset.range(10**7).map(lambda n: (n, arrived.assign_add(1)))
    shuffled = _shuffling.shuffle_rows(counted, Pool(capacity, 101, 10), None, ahead=None)
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.inject_prefetch = False
    iterator = iter(shuffled.with_options(options))
    for _ in range(10):
        next(iterator)
        assert arrived.numpy() == 111


def test_a_seed_gives_one_order_however_rows_are_stored_or_grouped():
    pool, seeds, numbers = Pool(700, 30, 8), (1, 2), Dataset.range(1200)
    order = order_of(_shuffling.shuffle_rows(numbers, pool, seeds)).tolist()
    in_boxes = boxed(numbers, lambda rows: _shuffling.shuffle_rows(rows, pool, seeds))
    assert order_of(in_boxes).tolist() == order
    for size in (7, 5000):
        chunks = _shuffling.shuffle_chunks(Dataset.zip((numbers.batch(size),)), pool, seeds)
        assert order_of(chunks.unbatch().map(lambda n: n)).tolist() == order
    assert order_of(_shuffling.shuffle_rows(numbers, pool, (1, 3))).tolist() != order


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
    seen, errors = past_errors(shuffle(failing_at(bad, Dataset.range(500))))
    assert (sorted(seen), errors) == ([n for n in range(500) if n != bad], 1)


def test_a_shuffle_queue_stays_within_its_window():
    order = np.ravel(rows(data.shuffle_batch(Dataset.range(600), 2, 30, 20)))
    assert sorted(order) == list(range(600))
    assert 15 < (order - np.arange(600)).max() < 30


def test_a_seeded_shuffle_of_a_short_input_gives_tf1s_order():
    with tf.Graph().as_default(), v1.Session() as session:
        queue = v1.RandomShuffleQueue(20, 15, [tf.int32], [[]], seed=3)
        session.run(queue.enqueue_many([list(range(10))]))
        session.run(queue.close())
        expected = session.run(queue.dequeue_many(10)).tolist()
    assert rows(data.shuffle_queue(Dataset.range(10), 20, 15, seed=3)) == expected
