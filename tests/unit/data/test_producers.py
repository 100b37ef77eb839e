"""Producers give each row once in each epoch, in TF1's order if they are seeded."""

import numpy as np
import pytest
import tensorflow as tf

from tests.unit.data.streams import rows
from tf1compat import data

pytestmark = pytest.mark.tf2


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


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: data.string_input_producer([]), ValueError, "match nothing"),
        (lambda: data.range_input_producer(3, num_epochs=0), ValueError, "num_epochs must be > 0"),
        (lambda: data.input_producer(3), ValueError, "not a scalar"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
