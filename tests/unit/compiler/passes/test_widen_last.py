"""Large integer rows are batched before the cast that widens them."""

import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import planned, stages
from tf1compat._compiler import plan
from tf1compat._compiler.passes.widen_last import widen_last


def batches_of(length):
    pixels = tf.fill([length], tf.cast(indices(9), tf.uint8))
    tf.train.batch([tf.to_float(pixels)], 4)
    return planned(4)


def test_bytes_are_batched_and_then_cast():
    before = batches_of(4096)
    after = widen_last(before)
    assert [batch.specs[0].dtype for batch in stages(after, plan.Batch)] == [tf.uint8]
    assert after.specs == before.specs


def test_small_rows_are_left_alone():
    before = batches_of(8)
    assert widen_last(before) is before
