"""Costly work gets more threads, and work whose order can be observed keeps its own."""

import numpy as np
import pytest
import tensorflow as tf

from tests.files import write_bytes, write_records
from tests.parity.pipelines import files, indices
from tests.unit.compiler.plans import planned, stages
from tf1compat._compiler import plan
from tf1compat._compiler.passes.parallelize import parallelize


@pytest.fixture(autouse=True)
def _four_cores(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4), raising=False)


def threads(row, **options):
    tf.train.batch([row], 2, shapes=[[4, 4, 3]], **options)
    return [stage.threads for stage in stages(parallelize(planned()), plan.Map)]


def decoded():
    return tf.image.decode_png(files(["a"]).dequeue(), 3)


@pytest.mark.parametrize(("capacity", "expected"), [(32, 8), (2, 3)])
def test_decoding_gets_two_threads_a_core_within_the_capacity(capacity, expected):
    assert threads(decoded(), capacity=capacity) == [expected]


@pytest.mark.parametrize(
    ("record_bytes", "capacity", "has_cond", "expected"),
    [(99, 500, False, 64), (99, 19, False, 20), (99, 500, True, 32), (2**18 - 99, 500, False, 16)],
)
def test_the_window_is_limited_by_memory_and_capacity(record_bytes, capacity, has_cond, expected):
    names = files([write_records("a", [bytes(record_bytes)] * 2)])
    image = tf.image.decode_png(tf.TFRecordReader().read(names)[1], 3)
    row = tf.cond(image[0, 0, 0] > 0, lambda: image, lambda: image // 2) if has_cond else image
    tf.train.batch([tf.reshape(row, [4, 4, 3])], 2, capacity=capacity)
    assert stages(parallelize(planned()), plan.Map)[-1].window == expected


def test_cheap_work_gets_one_thread():
    assert threads(tf.fill([4, 4, 3], indices(9)), num_threads=4) == [1]


def test_decoding_is_split_from_a_py_func():
    assert threads(tf.py_func(np.copy, [decoded()], tf.uint8)) == [8, 1]


@pytest.mark.parametrize("size", [10, 2**21])
def test_only_a_large_file_is_read_ahead(size):
    tf.train.batch([tf.TextLineReader().read(files([write_bytes("a", bytes(size))]))[1]], 2)
    (read,) = stages(parallelize(planned()), plan.Read)
    assert read.reads_ahead == (size > 10)
