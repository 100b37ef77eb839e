"""A Session pulls several batches at a time, unless the script could observe that."""

import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import planned
from tf1compat._compiler.passes.pull_more import pull_more


def test_a_chunk_is_whole_batches_within_the_capacity():
    tf.train.batch([indices(9)], 4, capacity=100)
    assert pull_more(planned(4)).size == 100


def test_a_batch_never_waits_for_the_next_behind_a_py_func():
    tf.train.batch([tf.py_func(abs, [indices(9)], tf.int32)], 4, capacity=100, shapes=[[]])
    before = planned(4)
    assert pull_more(before) is before
