"""Python's reader of plain TFRecord files agrees with TensorFlow's, on any damage."""

from pathlib import Path

import pytest
import tensorflow as tf

from tests.files import write_bytes, write_records
from tf1compat import data
from tf1compat._compiler import records, tfrecords
from tf1compat._tf.datasets import tfrecord_iterator


def outcome(values):
    seen = []
    try:
        seen.extend(values)
    except tf.errors.OpError as error:
        return seen, type(error)
    return seen, None


def assert_read_alike(values):
    whole = Path(write_records("a", values)).read_bytes()
    cuts = [whole[:size] for size in range(len(whole) + 1)]
    flips = [whole[:i] + bytes([whole[i] ^ 0x81]) + whole[i + 1 :] for i in range(len(whole))]
    for contents in cuts + flips:
        name = write_bytes("b", contents).encode()
        blocks = records.read_blocks(data.TFRecordReader(), name)
        ours = outcome(value for block in blocks for value in block.values)
        assert ours == outcome(tfrecord_iterator(name, ""))


@pytest.mark.parametrize(("block_bytes", "most"), [(2**20, 4096), (2**20, 2), (20, 4096)])
def test_every_cut_and_every_flipped_byte(block_bytes, most, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(records, "_MOST_TFRECORDS", most)
    assert_read_alike([b"abc", b"", b"a longer record", b"z"])


@pytest.mark.parametrize("odd_one", [b"\0\0", b"", b"a longer record"])
def test_every_cut_and_every_flipped_byte_among_records_of_one_length(odd_one, monkeypatch):
    monkeypatch.setattr(tfrecords, "_FEWEST_FOR_NUMPY", 2)
    assert_read_alike([b"a\0", b"\0b", b"cd", odd_one, b"ef"])
