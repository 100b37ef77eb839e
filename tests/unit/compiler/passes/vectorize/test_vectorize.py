"""A map runs on chunks, after a map over rows for the ops that need one."""

import pytest
import tensorflow as tf

from tests.parity.pipelines import indices
from tests.unit.compiler.plans import planned, stages
from tf1compat import _config
from tf1compat._compiler import plan
from tf1compat._compiler.passes.vectorize import vectorize


def vectorized_maps(row, size=4):
    tf.train.batch([row], size)
    return [stage.vectorized for stage in stages(vectorize(planned(size)), plan.Map)]


def test_arithmetic_runs_on_whole_batches():
    assert vectorized_maps(indices(9) * 2 + 1) == [True]


def test_for_small_chunks_a_function_is_cut_after_an_op_without_a_rule():
    number = tf.to_float(indices(9))
    assert vectorized_maps(tf.log1p(number) * 2 + 1 - number) == [False, True]


def test_for_small_chunks_a_function_that_ends_in_such_an_op_stays_per_row():
    assert vectorized_maps(tf.log1p(tf.to_float(indices(9)))) == [False]


def test_larger_chunks_hold_such_an_op():
    assert vectorized_maps(tf.log1p(tf.to_float(indices(9))), 32) == [True]


@pytest.mark.parametrize("function", [tf.log1p, lambda x: tf.cumsum([x, x])], ids=["loop", "rule"])
def test_plans_of_position_format_1_get_no_loops_and_no_later_rules(function):
    with _config.override(position_format=1):
        assert vectorized_maps(function(tf.to_float(indices(9))), 32) == [False]
