import tensorflow as tf
from tensorflow.contrib import legacy_seq2seq

from tests.parity.shims.results import evaluate


def test_buckets_share_one_cell_as_in_early_releases():
    cell, steps = tf.nn.rnn_cell.BasicRNNCell(1), [tf.ones([1, 1])] * 2
    legacy_seq2seq.model_with_buckets(
        steps,
        steps,
        [tf.constant([0])] * 2,
        [tf.ones([1])] * 2,
        [(1, 1), (2, 2)],
        lambda source, target: legacy_seq2seq.basic_rnn_seq2seq(source, target, cell),
    )
    assert [v.op.name for v in tf.global_variables(".*kernel")] == [
        "basic_rnn_seq2seq/rnn/basic_rnn_cell/kernel",
        "basic_rnn_seq2seq/rnn_decoder/basic_rnn_cell/kernel",
    ]


def test_a_loss_function_may_call_its_logits_inputs():
    steps = [tf.constant([5.0])], [tf.constant([2.0])], [tf.ones([1])]
    loss = legacy_seq2seq.sequence_loss(
        *steps, softmax_loss_function=lambda inputs, labels: inputs - labels
    )
    assert evaluate(loss) == 3
