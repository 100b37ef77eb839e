"""A map runs on chunks from the first op after which all have vector forms."""

import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import planned, stages
from tf1compat._compiler import plan
from tf1compat._compiler.passes.vectorize import vectorize


def vectorized_maps(row):
    tf.train.batch([row], 4)
    return [stage.vectorized for stage in stages(vectorize(planned(4)), plan.Map)]


def test_arithmetic_runs_on_whole_batches():
    assert vectorized_maps(indices(9) * 2 + 1) == [True]


def test_a_function_is_cut_after_an_op_without_a_rule():
    index = indices(9)
    assert vectorized_maps(tf.cumsum([index, index]) * 2 + 1 - index) == [False, True]


def test_a_function_that_ends_in_such_an_op_stays_per_row():
    assert vectorized_maps(tf.cumsum([indices(9) * 2, 1])) == [False]
