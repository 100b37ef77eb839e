"""Half-migrated input, in which one of the script's own iterators feeds a batch or a queue."""

import pytest
import tensorflow as tf

import tf1compat
from tests.parity.harness import on_tf_data, only_pipeline, started
from tests.parity.outcomes import drain, until_end
from tests.parity.pipelines import with_runner
from tf1compat import _config


def one_shot(dataset):
    return dataset.make_one_shot_iterator().get_next()


def initializable(dataset):
    iterator = dataset.make_initializable_iterator()
    tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, iterator.initializer)
    return iterator.get_next()


def numbers(count):
    return tf.data.Dataset.range(count).map(tf.identity, 2).prefetch(2)


def padded_then_prefetched(take):
    row = take(numbers(7).map(lambda n: tf.fill([n % 3], n)))
    batch = tf.train.batch([row], 2, dynamic_pad=True, allow_smaller_final_batch=True)
    queue = tf.PaddingFIFOQueue(4, [tf.int64], [[None, None]])
    return with_runner(queue, queue.enqueue([batch])).dequeue()


def many_rows_at_once(take):
    return tf.train.batch([take(numbers(9).batch(4)) * 2], 3, enqueue_many=True)


def two_iterators(take):
    return tf.train.batch([take(numbers(9)), take(numbers(6))], 2)


def sparse_rows(take):
    row = take(numbers(4).map(lambda n: tf.SparseTensor([[n]], [n], [4])))
    return tf.sparse_tensor_to_dense(tf.train.batch([row], 2))


def seeded_shuffle(take):
    return tf.train.shuffle_batch([take(numbers(8))], 2, 20, 10, seed=3)


@pytest.mark.parametrize("take", [one_shot, initializable])
@pytest.mark.parametrize(
    "build", [padded_then_prefetched, many_rows_at_once, two_iterators, sparse_rows, seeded_shuffle]
)
def test_gives_the_rows_of_stock_queues(build, take):
    with tf.Graph().as_default(), _config.override(engine="queues"):
        expected = drain(build(take))
    with on_tf_data():
        assert drain(build(take)) == expected
    assert expected["steps"]


def test_several_threads_and_an_inner_shuffle_give_each_row_once():
    batch = tf.train.shuffle_batch([one_shot(numbers(60))], 4, 20, 8, num_threads=3)
    queue = tf.FIFOQueue(2, [tf.int64], [[4]])
    with on_tf_data():
        batches = drain(with_runner(queue, queue.enqueue([batch])).dequeue())["steps"]
    assert sorted(row for batch in batches for row in batch) == list(range(60))


def test_the_iterator_keeps_the_rows_that_a_full_queue_left_it():
    row = one_shot(numbers(1000))
    batch = tf.train.batch([row], 2, capacity=4)
    with on_tf_data(), started() as (session, coordinator):
        assert session.run(batch).tolist() == [0, 1]
        coordinator.request_stop()
        coordinator.join()
        rest = until_end(session, row)
    assert rest[0] <= 2 + 4 + 2
    assert rest == list(range(rest[0], 1000))


def test_the_rows_before_the_iterators_error_arrive():
    texts = tf.data.Dataset.from_tensor_slices(["0", "1", "2", "3", "x", "5", "6"])
    batch, batches = tf.train.batch([one_shot(texts.map(tf.string_to_number))], 2), []
    with pytest.raises(tf.errors.InvalidArgumentError), on_tf_data(), started() as (session, _):
        batches = until_end(session, batch)
    assert batches == [[0, 1], [2, 3]]


def test_a_generator_before_an_inner_shuffle_keeps_real_queues():
    row = one_shot(tf.data.Dataset.from_generator(lambda: range(6), tf.int64, []))
    drain(tf.train.batch([tf.train.shuffle_batch([row], 2, 9, 3)], 1))
    assert only_pipeline().reason.id == "python-before-shuffle"


def test_to_dataset_refuses_an_iterator():
    with pytest.raises(tf1compat.UnsupportedPipelineError, match="unsupported-op"):
        tf1compat.to_dataset(lambda: tf.train.batch([one_shot(numbers(4))], 2))
