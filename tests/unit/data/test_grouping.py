"""Batching that keeps its rows when the input raises."""

import numpy as np
import pytest
import tensorflow as tf

from tests.unit.data.streams import failing_at, past_errors
from tf1compat.data import _grouping

pytestmark = pytest.mark.tf2

Dataset = tf.data.Dataset


@pytest.mark.parametrize("allow_smaller", [False, True])
def test_batch_keeps_the_rows_before_an_error(allow_smaller):
    batches = _grouping.batch(failing_at(6, Dataset.range(10)), 4, False, allow_smaller)
    assert batches.element_spec.shape.as_list() == [None if allow_smaller else 4]
    assert past_errors(batches) == ([[0, 1, 2, 3], [4, 5, 7, 8]] + [[9]] * allow_smaller, 1)


def test_batch_pads_dense_components_beside_sparse_ones():
    rows = Dataset.range(1, 3).map(lambda n: (tf.range(n), tf.sparse.from_dense(tf.range(n))))
    ((dense, sparse),) = _grouping.batch(rows, 2, True, False)
    assert dense.numpy().tolist() == tf.sparse.to_dense(sparse).numpy().tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("allow_smaller", [False, True])
@pytest.mark.parametrize("lengths", [[3, 0, 1, 9, 30, 1, 1, 7], [5, 5, 5, 5], [0, 0, 0, 0]])
def test_rebatch_keeps_the_rows_before_an_error(lengths, allow_smaller):
    ends = tf.constant(np.cumsum([0, *lengths]))
    chunks = failing_at(3, Dataset.range(len(lengths))).map(
        lambda n: (tf.range(ends[n], ends[n + 1]),)
    )
    rows = [*range(ends[3]), *range(ends[4], ends[-1])]
    expected = [rows[start : start + 5] for start in range(0, len(rows), 5)]
    expected = [batch for batch in expected if allow_smaller or len(batch) == 5]
    batches = _grouping.rebatch(chunks, 5, allow_smaller)
    assert past_errors(batches.map(lambda batch: batch)) == (expected, 1)


def test_rebatch_keeps_the_static_shapes_of_rows():
    for length in (1, 40):
        chunks = Dataset.from_tensors((tf.zeros([length, 3]), tf.fill([length], "a"))).repeat(8)
        batches = _grouping.rebatch(chunks, 8, False)
        assert batches.element_spec == (tf.TensorSpec([8, 3]), tf.TensorSpec([8], tf.string))
        assert len(list(batches)) == length
