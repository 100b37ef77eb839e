"""Readers in eager datasets, on files that change or fail."""

import os
from pathlib import Path

import pytest
import tensorflow as tf

from tests.files import write_bytes, write_records
from tf1compat import data
from tf1compat.data import _readers

pytestmark = pytest.mark.tf2

TEXT, FIXED = data.TextLineReader(), data.FixedLengthRecordReader(4)


def contents(letter, start, stop):
    return b"".join(b"%c%02d\n" % (ord(letter), number) for number in range(start, stop))


def records(reader, names, **options):
    options_without_read_ahead = tf.data.Options()
    options_without_read_ahead.experimental_optimization.inject_prefetch = False
    dataset = reader.read(tf.data.Dataset.from_tensor_slices(names), **options)
    return dataset.with_options(options_without_read_ahead).as_numpy_iterator()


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
    rows = records(reader, [write_bytes("a", contents("a", 0, count))], keys=False)
    first = next(rows)
    change(count)
    assert [row.strip() for row in (first, *rows)] == contents("a", 0, count + added).split()


def test_keyed_records_before_a_damaged_one_come_before_its_error():
    good = Path(write_records("a", [b"a0", b"a1", b"a2"])).read_bytes()
    rows = records(data.TFRecordReader(), [write_bytes("a", good.replace(b"a2", b"XX"))])
    assert [next(rows), next(rows)] == [(b"a:0", b"a0"), (b"a:18", b"a1")]
    with pytest.raises(tf.errors.DataLossError):
        next(rows)


def test_lines_before_a_missing_file_come_before_its_error():
    rows = records(TEXT, [write_bytes("a", b"a0\na1"), "missing"], keys=False)
    assert [next(rows), next(rows)] == [b"a0", b"a1"]
    with pytest.raises(tf.errors.NotFoundError):
        next(rows)


@pytest.mark.parametrize("reader", [FIXED, data.TFRecordReader()])
def test_file_sources_have_the_type_that_tensorflow_expects_of_a_dataset(reader):
    """With another, it logs that the graph is invalid, but only once in a process."""
    with tf.Graph().as_default() as graph:
        reader.read_up_to(tf.data.Dataset.from_tensors("a"), 2)
        usual = tf.data.experimental.to_variant(tf.data.Dataset.from_tensors("")).op.node_def
    nodes = [node for f in graph.as_graph_def().library.function for node in f.node_def]
    types = [node.experimental_type for node in nodes if "RecordDataset" in node.op]
    assert types == [usual.experimental_type] * len(types) != []
