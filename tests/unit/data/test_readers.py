"""Readers on files that fail, in checkpoints, and with bad arguments."""

from pathlib import Path

import pytest
import tensorflow as tf

from tests.files import write_bytes, write_lines, write_records
from tests.unit.data.streams import records
from tf1compat import data

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset
TEXT, FIXED = data.TextLineReader(), data.FixedLengthRecordReader(4)


def test_keyed_records_before_a_damaged_one_come_before_its_error():
    good = Path(write_records("a", [b"a0", b"a1", b"a2"])).read_bytes()
    stream = records(data.TFRecordReader(), [write_bytes("a", good.replace(b"a2", b"XX"))])
    assert [next(stream), next(stream)] == [(b"a:0", b"a0"), (b"a:18", b"a1")]
    with pytest.raises(tf.errors.DataLossError):
        next(stream)


def test_lines_before_a_missing_file_come_before_its_error():
    stream = records(TEXT, [write_bytes("a", b"a0\na1"), "missing"], keys=False)
    assert [next(stream), next(stream)] == [b"a0", b"a1"]
    with pytest.raises(tf.errors.NotFoundError):
        next(stream)


@pytest.mark.parametrize("reader", [FIXED, data.TFRecordReader()])
def test_file_sources_have_the_type_that_tensorflow_expects_of_a_dataset(reader):
    """With another, it logs that the graph is invalid, but only once in a process."""
    with tf.Graph().as_default() as graph:
        reader.read_up_to(tf.data.Dataset.from_tensors("a"), 2)
        usual = tf.data.experimental.to_variant(tf.data.Dataset.from_tensors("")).op.node_def
    nodes = [node for f in graph.as_graph_def().library.function for node in f.node_def]
    types = [node.experimental_type for node in nodes if "RecordDataset" in node.op]
    assert types == [usual.experimental_type] * len(types) != []


def test_a_text_file_is_resumed_from_a_checkpoint():
    lines = data.TextLineReader().read(Dataset.from_tensors(write_lines("a", range(5))), keys=False)
    options = tf.data.Options()
    options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
    iterator, resumed = (iter(lines.with_options(options)) for _ in range(2))
    next(iterator)
    tf.train.Checkpoint(input=resumed).restore(tf.train.Checkpoint(input=iterator).save("c"))
    assert [line.numpy() for line in resumed] == [b"1", b"2", b"3", b"4"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: data.TextLineReader(-1), ValueError, "skip_header_lines must be >= 0"),
        (lambda: data.FixedLengthRecordReader(1, encoding="zip"), ValueError, "'GZIP'"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
