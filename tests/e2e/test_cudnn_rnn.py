"""The cuDNN layers against the compatible cells, whose values were recorded on TF 1.15."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import cudnn_rnn, rnn
from tensorflow.contrib.cudnn_rnn.python.ops import cudnn_rnn_ops

from tests.parity.shims.results import evaluate, ramp

STEPS, LENGTHS = ramp(3, 2, 3), [3, 2]
RANDOM = {"bias_initializer": tf.random_normal_initializer(seed=1), "name": "net"}


def through_checkpoint(folder, write, read):
    """The outputs of two models, of which the second restores the first's variables."""
    with tf.Graph().as_default(), tf.Session() as session:
        outputs = write()
        session.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(session, str(folder / "model"), write_meta_graph=False)
        written = session.run(outputs)
    with tf.Graph().as_default(), tf.Session() as session:
        outputs, saver = read()
        saver.restore(session, path)
        return written, session.run(outputs)


def test_compatible_cells_restore_a_stack_of_bidirectional_grus(tmp_path):
    def layer():
        gru = cudnn_rnn.CudnnGRU(2, 2, direction="bidirectional", **RANDOM)
        outputs, (h,) = gru(STEPS, sequence_lengths=LENGTHS)
        return [*tf.unstack(outputs), *tf.unstack(h)]

    def cells():
        stacks = [[cudnn_rnn.CudnnCompatibleGRUCell(2) for _ in range(2)] for _ in "fb"]
        with tf.variable_scope("net"):
            outputs, forward, backward = rnn.stack_bidirectional_dynamic_rnn(
                *stacks, tf.constant(STEPS), None, None, tf.float32, LENGTHS, time_major=True
            )
        states = forward[0], backward[0], forward[1], backward[1]
        return [*tf.unstack(outputs), *states], tf.train.Saver()

    for written, read in zip(*through_checkpoint(tmp_path, layer, cells), strict=True):
        np.testing.assert_allclose(written, read, atol=1e-5)


def test_a_batch_major_lstm_restores_from_compatible_cells(tmp_path):
    def cells():
        stack = rnn.MultiRNNCell([cudnn_rnn.CudnnCompatibleLSTMCell(2)])
        with tf.variable_scope("net"):
            outputs, ((c, h),) = rnn.static_rnn(stack, tf.unstack(STEPS), dtype=tf.float32)
        return tf.stack([*outputs, h, c], 1)

    def layer():
        lstm = cudnn_rnn.CudnnLSTM(1, 2, name="net")
        outputs, state = lstm(STEPS.swapaxes(0, 1), time_major=False)
        return tf.concat([outputs, *state], 1), tf.train.Saver([lstm.saveable])

    np.testing.assert_allclose(*through_checkpoint(tmp_path, cells, layer), atol=1e-5)


def test_the_cells_form_decides_where_the_stored_vector_has_another_layout(tmp_path):
    def build():
        layer = cudnn_rnn.CudnnGRU(1, 2, name="net")
        layer.build([None, None, 3])
        return layer

    def write():
        with tf.variable_scope("elsewhere"):
            layer = build()
        for spec in layer.saveable.specs:
            spec.name = spec.name.removeprefix("elsewhere/")
        tf.Variable(tf.zeros_like(layer.kernel), name="net/opaque_kernel")
        return layer.kernel

    written, read = through_checkpoint(tmp_path, write, lambda: (build().kernel, tf.train.Saver()))
    np.testing.assert_array_equal(written, read)


def test_a_model_takes_its_parameters_as_one_vector():
    model = cudnn_rnn_ops.CudnnRNNRelu(1, 2, 3)
    w, r, b, h = ramp(2, 3), ramp(2, 2), ramp(2), ramp(1, 2, 2)
    params = model.canonical_to_params([w, r], [b, b])
    outputs, _ = model(STEPS[:1], h, params)
    size, (weights, _), outputs = evaluate(
        [model.params_size(), model.params_to_canonical(params), outputs]
    )
    assert size == 14
    np.testing.assert_array_equal(weights[1], r)
    np.testing.assert_allclose(outputs, np.maximum(STEPS[:1] @ w.T + h @ r.T + 2 * b, 0), atol=1e-6)


def test_a_layer_that_is_given_an_input_size_is_the_model_of_early_releases():
    gru = cudnn_rnn.CudnnGRU(num_layers=1, num_units=2, input_size=3)
    params = tf.zeros([gru.params_size()])  # The update gate is then one half.
    _, h = gru(STEPS[:1], tf.ones([1, 2, 2]), params)
    np.testing.assert_array_equal(evaluate(h), np.full([1, 2, 2], 0.5))
    assert isinstance(cudnn_rnn.CudnnLSTM(1, 2, 3), cudnn_rnn_ops.CudnnLSTM)


def test_dropout_acts_between_layers_and_only_in_training():
    def dropouts(layers, training):
        with tf.Graph().as_default() as graph:
            cudnn_rnn.CudnnRNNTanh(layers, 1, dropout=0.5)(STEPS, training=training)
        names = [op.name for op in graph.get_operations() if op.type == "RandomUniform"]
        return sum("dropout" in name for name in names)

    assert [dropouts(1, True), dropouts(2, False), dropouts(2, True)] == [0, 0, 1]


def test_an_input_mode_that_is_not_implemented_is_refused():
    with pytest.raises(NotImplementedError, match="linear_input"):
        cudnn_rnn.CudnnGRU(1, 3, input_mode="skip_input")(STEPS)
