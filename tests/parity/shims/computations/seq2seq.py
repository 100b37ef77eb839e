"""`contrib.seq2seq`."""

import itertools

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate, outcome, probe, ramp

TOLERANCE = 1e-4


def attention_mechanisms():
    seq2seq, query = tf.contrib.seq2seq, tf.constant(ramp(2, 2))
    arguments = 2, tf.constant(ramp(2, 3, 1)), [3, 2]
    mechanisms = [
        seq2seq.LuongAttention(*arguments, scale=True),
        seq2seq.LuongAttention(*arguments, probability_fn=seq2seq.hardmax),
        seq2seq.BahdanauAttention(*arguments, normalize=True),
        seq2seq.BahdanauMonotonicAttention(*arguments, sigmoid_noise=1.0, sigmoid_noise_seed=1),
        seq2seq.LuongMonotonicAttention(*arguments, mode="hard"),
    ]
    cell = seq2seq.AttentionWrapper(tf.nn.rnn_cell.BasicRNNCell(2), mechanisms, [1] * 5)
    return probe(cell(query, cell.zero_state(2, tf.float32).clone(cell_state=query)))


def monotonic_attention():
    stop, previous = np.abs(ramp(2, 3)), np.float32([[0.2, 0.8, 0], [0, 0.5, 0.5]])
    attend = tf.contrib.seq2seq.monotonic_attention
    return evaluate([attend(stop, previous, mode) for mode in ("recursive", "parallel")])


def training_with_attention():
    seq2seq, steps = tf.contrib.seq2seq, tf.constant(ramp(2, 3, 2))
    cell = seq2seq.AttentionWrapper(
        tf.nn.rnn_cell.BasicRNNCell(2), seq2seq.BahdanauAttention(2, steps), alignment_history=True
    )
    helper, state = seq2seq.TrainingHelper(steps, [3, 1]), cell.zero_state(2, tf.float32)
    decoder = seq2seq.BasicDecoder(cell, helper, state, tf.layers.Dense(3))
    outputs, state, lengths = seq2seq.dynamic_decode(decoder, impute_finished=True)
    state = state._replace(alignment_history=state.alignment_history.stack())
    return {**probe([outputs, state, lengths]), "shape": outputs.rnn_output.shape.as_list()}


def helpers():
    seq2seq, table, steps = tf.contrib.seq2seq, ramp(3, 4), ramp(4, 2, 4)
    logits, lengths, starts = tf.constant(ramp(4, 3)), [2, 2, 1, 2], [0, 1, 2, 0]

    def step(helper):
        first = helper.initialize()
        sample = helper.sample(time=0, outputs=logits, state=())
        return first, sample, helper.next_inputs(0, logits, state=(), sample_ids=sample)

    return evaluate([step(helper) for helper in (
        seq2seq.GreedyEmbeddingHelper(table, starts, 2),
        seq2seq.SampleEmbeddingHelper(table, starts, 2, softmax_temperature=2.0, seed=1),
        seq2seq.ScheduledEmbeddingTrainingHelper(steps, lengths, table, 0.5, False, 1, 2),
        seq2seq.ScheduledOutputTrainingHelper(
            steps[..., :3], lengths, 0.5, seed=2, auxiliary_inputs=steps[..., 3:]
        ),
        seq2seq.InferenceHelper(tf.sin, [3], tf.float32, logits, lambda x: x[:, 0] > 0, tf.abs),
    )])  # fmt: skip


def training_on_its_own_outputs():
    seq2seq = tf.contrib.seq2seq
    helper = seq2seq.ScheduledOutputTrainingHelper(ramp(2, 3, 2), [3, 2], 1.0)
    decoder = seq2seq.BasicDecoder(tf.nn.rnn_cell.BasicRNNCell(2), helper, tf.zeros([2, 2]))
    return probe(seq2seq.dynamic_decode(decoder)[0])


def beam_search():
    seq2seq = tf.contrib.seq2seq
    memory, lengths = seq2seq.tile_batch((ramp(2, 3, 2), tf.constant([3, 2])), 3)
    attention = seq2seq.LuongAttention(2, memory, lengths)
    cell = seq2seq.AttentionWrapper(tf.nn.rnn_cell.BasicRNNCell(2), attention, 2, True)
    decoder = seq2seq.BeamSearchDecoder(
        cell,
        3 * ramp(4, 2),
        start_tokens=tf.placeholder_with_default([0, 1], [None]),
        end_token=2,
        initial_state=cell.zero_state(6, tf.float32),
        beam_width=3,
        output_layer=tf.layers.Dense(4),
        length_penalty_weight=2.0,
        coverage_penalty_weight=0.1,
    )
    decoded = seq2seq.dynamic_decode(decoder, maximum_iterations=4)
    tf.get_collection_ref(tf.GraphKeys.TRAINABLE_VARIABLES).clear()  # A search has no gradient.
    return probe(decoded)


def gather_tree():
    symbols = np.arange(24, dtype=np.int32).reshape(4, 2, 3) % 7
    return evaluate(tf.contrib.seq2seq.gather_tree(symbols, symbols * 2 % 3, [5, 2], 6))


def sequence_loss():
    logits, targets = tf.constant(ramp(2, 3, 4)), tf.constant([[0, 3, 1], [2, 2, 0]])
    weights = tf.constant([[1.0, 0.5, 0.0], [2.0, 0.0, 0.0]])
    losses = [
        outcome(tf.contrib.seq2seq.sequence_loss, logits, targets, weights, *flags)
        for flags in itertools.product([False, True], repeat=4)
    ]
    return evaluate([tf.convert_to_tensor(loss) for loss in losses])


COMPUTATIONS = [
    attention_mechanisms,
    monotonic_attention,
    training_with_attention,
    helpers,
    training_on_its_own_outputs,
    beam_search,
    gather_tree,
    sequence_loss,
]
