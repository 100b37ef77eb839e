"""The readers of `tf1compat.data` give the keys and records of stock readers."""

import gzip
import os

import numpy as np
import pytest
import tensorflow as tf

from tests.files import write_bytes, write_records
from tests.unit.data.streams import records, rows
from tf1compat import data
from tf1compat.data import _readers

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
v1 = tf.compat.v1
TEXT, FIXED = data.TextLineReader(), data.FixedLengthRecordReader(4)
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


def contents(letter, start, stop):
    return b"".join(b"%c%02d\n" % (ord(letter), number) for number in range(start, stop))


@pytest.mark.parametrize("reader", [TEXT, FIXED])
@pytest.mark.parametrize("count", [5, 51])
@pytest.mark.parametrize(
    ("change", "added"),
    [
        (lambda _: os.replace(write_bytes("new", contents("b", 0, 99)), "a"), 0),
        (lambda _: os.remove("a"), 0),
        (lambda count: write_bytes("a", contents("a", 0, count + 7)), 7),
    ],
    ids=["replaced", "deleted", "grown"],
)
def test_a_file_that_changes_gives_the_rows_that_tf1_gave(
    reader, count, change, added, monkeypatch
):
    monkeypatch.setattr(_readers, "BLOCK_BYTES", 9)
    stream = records(reader, [write_bytes("a", contents("a", 0, count))], keys=False)
    first = next(stream)
    change(count)
    assert [row.strip() for row in (first, *stream)] == contents("a", 0, count + added).split()
