"""The building blocks of `tf1compat.data`, as someone who migrates by hand uses them."""

import gzip

import numpy as np
import pytest
import tensorflow as tf

from tests.files import write_bytes, write_lines, write_records
from tf1compat import data
from tf1compat.data import _readers

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
v1 = tf.compat.v1


def rows(dataset):
    return tf.nest.map_structure(
        lambda x: np.asarray(x).tolist(), list(dataset.as_numpy_iterator())
    )


def stock_rows(make_reader, names, up_to=None):
    with tf.Graph().as_default(), v1.Session() as session:
        queue, reader, steps = v1.FIFOQueue(99, [tf.string], [[]]), make_reader(), []
        session.run(queue.enqueue_many([names]))
        session.run(queue.close())
        pair = reader.read_up_to(queue, up_to) if up_to else reader.read(queue)
        with pytest.raises(tf.errors.OutOfRangeError):
            while True:
                steps.append(tuple(np.asarray(part, object).tolist() for part in session.run(pair)))
    return steps


def test_a_seeded_producer_gives_tf1s_order():
    assert (
        b"".join(rows(data.string_input_producer(list("abcdef"), 3, seed=7)))
        == b"dabecfceabfdeafbcd"
    )


def test_each_epoch_is_a_fresh_permutation_and_slices_stay_paired():
    pairs = rows(data.slice_input_producer([range(20), range(100, 130)], num_epochs=3))
    assert all(second == first + 100 for first, second in pairs)
    epochs = np.reshape([first for first, _ in pairs], (3, 20))
    assert (np.sort(epochs) == np.arange(20)).all()
    assert len({tuple(epoch) for epoch in epochs}) == 3


def test_an_endless_producer_knows_it():
    assert data.range_input_producer(4).cardinality() == tf.data.INFINITE_CARDINALITY


READERS = {
    "TextLineReader": [{}, {"skip_header_lines": 3}],
    "FixedLengthRecordReader": [
        {"record_bytes": 3},
        {"record_bytes": 4, "footer_bytes": 9, "hop_bytes": 3},
        {"record_bytes": 2, "header_bytes": 11, "hop_bytes": 17},
    ],
    "WholeFileReader": [{}],
    "IdentityReader": [{}],
}


@pytest.mark.parametrize(("name", "options"), [(n, o) for n in READERS for o in READERS[n]])
@pytest.mark.parametrize("up_to", [None, 4])
def test_a_reader_matches_tf1s_across_the_edges_of_blocks(name, options, up_to, monkeypatch):
    monkeypatch.setattr(_readers, "BLOCK_BYTES", 7)
    random = np.random.default_rng(0)
    contents = [
        bytes(random.choice(list(b"ab\r\n\n"), size).tolist())
        for size in (90, 14, 15, 70, 7, 0, 30)
    ]
    names = [write_bytes(f"{i}.data", text) for i, text in enumerate(contents)]
    reader, queue = getattr(data, name)(**options), Dataset.from_tensor_slices(names)
    dataset = reader.read_up_to(queue, up_to) if up_to else reader.read(queue)
    assert rows(dataset) == stock_rows(lambda: getattr(v1, name)(**options), names, up_to)


def test_compressed_files():
    options = tf.io.TFRecordOptions("GZIP")
    names = [write_records("a.rec", [b"x" * i for i in range(40)], "GZIP")] * 2
    records = data.TFRecordReader(options).read(Dataset.from_tensor_slices(names))
    assert rows(records) == stock_rows(lambda: v1.TFRecordReader(options=options), names)
    packed = Dataset.from_tensors(write_bytes("a.gz", gzip.compress(b"aabbc")))
    assert rows(data.FixedLengthRecordReader(2, encoding="GZIP").read(packed, keys=False)) == [
        b"aa",
        b"bb",
    ]


def test_a_text_file_is_resumed_from_a_checkpoint():
    lines = data.TextLineReader().read(Dataset.from_tensors(write_lines("a", range(5))), keys=False)
    options = tf.data.Options()
    options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
    iterator, resumed = (iter(lines.with_options(options)) for _ in range(2))
    next(iterator)
    tf.train.Checkpoint(input=resumed).restore(tf.train.Checkpoint(input=iterator).save("c"))
    assert [line.numpy() for line in resumed] == [b"1", b"2", b"3", b"4"]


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


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: data.string_input_producer([]), ValueError, "match nothing"),
        (lambda: data.range_input_producer(3, num_epochs=0), ValueError, "num_epochs must be > 0"),
        (lambda: data.input_producer(3), ValueError, "not a scalar"),
        (lambda: data.batch([tf.constant(1)], 2), TypeError, "to_dataset"),
        (lambda: data.batch(Dataset.range(3), 2.0), TypeError, "batch_size must be an integer"),
        (lambda: data.batch(Dataset.range(3).map(tf.range), 2), ValueError, "dynamic_pad"),
        (lambda: data.batch(Dataset.range(3), 2, shapes=[[], []]), ValueError, "2 entries"),
        (lambda: data.shuffle_batch(Dataset.range(3), 2, 4, 4), ValueError, "below capacity 4"),
        (lambda: data.TextLineReader(-1), ValueError, "skip_header_lines must be >= 0"),
        (lambda: data.FixedLengthRecordReader(1, encoding="zip"), ValueError, "'GZIP'"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
