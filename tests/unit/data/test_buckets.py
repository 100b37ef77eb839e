"""Bucketing in `tf1compat.data`, as someone who migrates by hand uses it."""

import pytest
import tensorflow as tf

from tests.unit.data.streams import rows
from tf1compat import data

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset


def test_each_bucket_fills_batches_of_its_own_size_and_other_rows_are_dropped():
    pairs = Dataset.range(12).map(lambda number: (number % 3, number))
    assert rows(data.bucket(pairs, [2, 3], 2)) == [(0, [0, 3]), (1, [1, 4, 7]), (0, [6, 9])]


def test_a_boundary_is_the_first_length_of_the_next_bucket():
    pairs = Dataset.from_tensor_slices([1, 2, 3, 1]).map(lambda n: (n, tf.range(n) + 1))
    batches = data.bucket_by_sequence_length(pairs, 2, [2], dynamic_pad=True)
    assert rows(batches) == [([2, 3], [[1, 2, 0], [1, 2, 3]]), ([1, 1], [[1], [1]])]


def test_sizes_and_boundaries_that_do_not_fit_are_refused():
    pairs = Dataset.range(4).map(lambda number: (number, number))
    with pytest.raises(ValueError, match="1 entries, for 2 buckets"):
        data.bucket(pairs, [2], 2)
    with pytest.raises(ValueError, match="must be increasing"):
        data.bucket_by_sequence_length(pairs, 2, [3, 3])
