"""A reader takes several names at once only if its files may be small."""

import pytest
import tensorflow as tf

from tests.files import write_lines
from tests.parity.pipelines import files, numbers
from tests.unit.compiler.plans import planned, stages
from tf1compat._compiler import plan
from tf1compat._compiler.passes.read_whole import read_whole


def names_at_once(names):
    tf.train.batch([numbers(names)], 2)
    (read,) = stages(read_whole(planned()), plan.Read)
    return read.names_at_once


def test_it_takes_no_more_names_than_their_queue_holds():
    assert names_at_once(tf.train.string_input_producer([write_lines("a", [1])], capacity=5)) == 5


@pytest.mark.parametrize(("capacity", "expected"), [(20, 23), (5000, 256)])
def test_it_joins_files_only_as_far_as_the_queue_and_its_threads_held(capacity, expected):
    tf.train.batch([numbers(files([write_lines("a", [1])]))], 2, num_threads=3, capacity=capacity)
    (read,) = stages(read_whole(planned()), plan.Read)
    assert read.records_ahead == expected


def test_large_files_are_taken_one_at_a_time():
    assert names_at_once(files([write_lines("a", ["1" * 2**17])])) == 1


def test_names_from_a_py_func_are_not_taken_early():
    name = tf.reshape(tf.py_func(lambda: b"a", [], tf.string), [1])
    assert names_at_once(files(name)) == 1
