import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import rnn
from tensorflow.python.ops import rnn_cell_impl

from tests.parity.shims.results import evaluate


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rnn.OutputProjectionWrapper(rnn.GRUCell(1), 0), "must be positive"),
        (lambda: rnn.stack_bidirectional_rnn([rnn.GRUCell(1)], [], []), "two cells"),
        (lambda: rnn.GRUBlockCell(1, 1), "exactly one of num_units and cell_size"),
        (lambda: rnn.GLSTMCell(3, number_of_groups=2), "must be divisible"),
        (lambda: rnn.LSTMBlockFusedCell(1)(tf.ones([1, 1, 1])), "initial_state or dtype"),
        (lambda: rnn.IntersectionRNNCell(2)(tf.ones([1, 1]), tf.ones([1, 2])), "num_in_proj=2"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_script_can_look_cells_up_in_the_packages_dictionary():
    assert rnn.__dict__["GRUCell"] is rnn.GRUCell
    assert rnn.NASCell in vars(rnn).values()
    assert vars(tf.contrib.learn)["DNNRegressor"] is tf.contrib.learn.DNNRegressor


def test_linear_is_where_custom_cells_import_it_from():
    inputs = [tf.ones([1, 2]), tf.ones([1, 1])]
    with tf.variable_scope("cell", initializer=tf.ones_initializer(), reuse=tf.AUTO_REUSE):
        outputs = rnn_cell_impl._linear(inputs, 2, True, 0.5)
        again = rnn_cell_impl._Linear(inputs, 2, True)(inputs)
    assert [v.op.name for v in tf.global_variables()] == ["cell/kernel", "cell/bias"]
    np.testing.assert_array_equal(evaluate([outputs, again]), [[[3.5, 3.5]]] * 2)
