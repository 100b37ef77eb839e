"""Rows that arrive in chunks are batched and shuffled without being taken apart."""

import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import outline, planned
from tf1compat._compiler.passes.keep_chunks import keep_chunks


def test_a_batch_of_unbatched_rows_becomes_a_rebatch():
    tf.train.batch([indices(99)], 4)
    assert outline(keep_chunks(planned(4))) == "Count Epochs Rebatch"


def test_small_rows_are_shuffled_in_chunks():
    tf.train.shuffle_batch([indices(99)], 4, 500, 10)
    assert outline(keep_chunks(planned(4))) == "Count Epochs ShuffleChunks"


def test_a_seeded_shuffle_that_may_have_tf1s_exact_order_keeps_its_probe():
    tf.train.shuffle_batch([indices(99)], 4, 500, 10, seed=1)
    before = planned(4)
    assert keep_chunks(before).length_probe is before.input.length_probe is not None
