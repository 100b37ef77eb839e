"""`contrib.legacy_seq2seq`."""

import tensorflow as tf

from tests.parity.shims.results import probe, ramp

TOLERANCE = 1e-4


def symbols():
    return [tf.constant([0, 2]), tf.constant([1, 1])]


def attention_with_buckets():
    legacy = tf.contrib.legacy_seq2seq
    weights = [tf.constant([1.0, 0.5]), tf.constant([1.0, 0.0])]

    def model(source, target):
        cell = tf.nn.rnn_cell.BasicRNNCell(2)
        return legacy.embedding_attention_seq2seq(source, target, cell, 3, 3, 2, feed_previous=True)

    steps = symbols()
    return probe(legacy.model_with_buckets(steps, steps, steps, weights, [(1, 1), (2, 2)], model))


def resumed_attention_with_two_heads():
    cell, state = tf.nn.rnn_cell.BasicLSTMCell(1), tf.unstack(ramp(2, 2, 1))
    decoded = tf.contrib.legacy_seq2seq.attention_decoder(
        tf.unstack(ramp(2, 2, 1)),
        tf.nn.rnn_cell.LSTMStateTuple(*state),
        tf.constant(ramp(2, 3, 2)),
        cell,
        output_size=2,
        num_heads=2,
        initial_state_attention=True,
    )
    return probe(decoded)


def models_without_attention():
    legacy, cell = tf.contrib.legacy_seq2seq, tf.nn.rnn_cell.BasicRNNCell
    steps, vectors, feed = symbols(), tf.unstack(ramp(2, 2, 1)), tf.constant(True)
    projection = ramp(2, 3), ramp(3)
    return probe([
        legacy.basic_rnn_seq2seq(vectors, vectors, cell(1)),
        legacy.embedding_rnn_seq2seq(steps, steps, cell(2), 3, 3, 1, projection, feed),
        legacy.embedding_tied_rnn_seq2seq(steps, steps, cell(1), 3, 1, feed_previous=True),
        legacy.one2many_rnn_seq2seq(steps, {"a": steps}, cell(1), {"a": cell(1)}, 3, {"a": 3}, 1),
    ])  # fmt: skip


COMPUTATIONS = [attention_with_buckets, resumed_attention_with_two_heads, models_without_attention]
