"""contrib's readers and samplers run on tf.data, and give the rows of stock queues."""

import pytest
import tensorflow as tf
from tensorflow.contrib import learn, training

from tests.parity.harness import on_queues, on_tf_data
from tests.parity.outcomes import drain
from tests.parity.shims.computations.contrib_input import FEATURES, in_order, write_records


def on_both_engines(build):
    results = []
    for engine in on_queues, on_tf_data:
        with tf.Graph().as_default(), engine():
            results.append(in_order(build()))
    return results


def test_parsed_features_with_keys_and_sparse_values(tmp_path):
    pattern = write_records(str(tmp_path))

    def build():
        keys, rows = learn.read_keyed_batch_features(
            pattern, 3, FEATURES, tf.TFRecordReader, False, 2, num_enqueue_threads=1
        )
        return [keys, rows["n"], tf.sparse_tensor_to_dense(rows["ones"])]

    old, new = on_both_engines(build)
    assert new == old
    assert [batch[1] for batch in new] == [[0, 1, 2], [3, 4, 0], [1, 2, 3], [4]]


def test_several_shuffling_readers_give_each_record_once_in_an_epoch(tmp_path):
    pattern = write_records(str(tmp_path))
    rows = learn.read_batch_record_features(pattern, 2, FEATURES, True, 3, reader_num_threads=2)
    with on_tf_data():
        batches = in_order(rows["n"])
    assert sorted(n for batch in batches for n in batch) == sorted([*range(5)] * 3)


def test_stratified_batches_have_the_wanted_shares():
    n = tf.train.range_input_producer(6000, num_epochs=1, shuffle=False).dequeue()
    label = tf.minimum(n % 4, 1)
    _, labels = training.stratified_sample([n], label, [0.5, 0.5], 100, [0.25, 0.75])
    with on_tf_data():
        drawn = [label for batch in in_order(labels) for label in batch]
    # All 1,500 rows of the scarce class stay, and about as many of the other: the deviation is 32.
    assert 1400 < drawn.count(0) <= 1500
    assert 1250 < drawn.count(1) < 1750


def test_rejection_keeps_the_accepted_rows():
    def build():
        n = tf.train.range_input_producer(9, num_epochs=1, shuffle=False).dequeue()
        return training.rejection_sample([n], lambda row: tf.to_float(row[0] % 2), 2)

    assert on_both_engines(build) == [[[[1, 3]], [[5, 7]]]] * 2


def test_rejection_takes_a_list_that_may_hold_sparse_tensors():
    def build():
        n = tf.train.range_input_producer(4, num_epochs=1, shuffle=False).dequeue()
        row = [n, tf.SparseTensor([[1]], [n], [2])]
        _, sparse = training.rejection_sample(row, lambda row: tf.to_float(row[0] % 2), 2)
        return tf.sparse_tensor_to_dense(sparse)

    assert on_both_engines(build) == [[[[0, 1], [0, 3]]]] * 2
    with pytest.raises(TypeError, match="must be a list"):
        training.rejection_sample({"n": 1}, lambda _: 1.0, 2)


@pytest.mark.parametrize(
    ("steps", "length", "lengths", "error"),
    [(3, 3, [2, 1], None), (0, 0, [], "InvalidArgumentError"), (3, 9, [], "InvalidArgumentError")],
)
def test_the_state_saver_stops_after_its_input_and_checks_lengths(steps, length, lengths, error):
    n = tf.train.range_input_producer(1, num_epochs=1).dequeue()
    batch = training.batch_sequences_with_states(
        "key", {"x": tf.range(n + steps)}, {}, length, {"state": 0.0}, 2, 1
    )
    outcome = drain([batch.length[0], batch.save_state("state", batch.state("state"))])
    assert [step[0] for step in outcome["steps"]] == lengths
    assert (outcome["loop"], outcome["join"]) == ("OutOfRangeError", error)
