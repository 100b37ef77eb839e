import pytest
import tensorflow as tf
from tensorflow.contrib import seq2seq
from tensorflow.contrib.seq2seq.python.ops import attention_wrapper

from tests.parity.shims.results import evaluate


def attention_cell(units=2):
    attention = seq2seq.LuongAttention(units, tf.ones([2, 3, 1]))
    return seq2seq.AttentionWrapper(tf.nn.rnn_cell.BasicRNNCell(2), attention)


def step(cell):
    return cell(tf.ones([2, 1]), cell.zero_state(2, tf.float32))


def search(state):
    return seq2seq.BeamSearchDecoder(attention_cell(), tf.ones([3, 1]), [0, 0], 1, state, 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: step(attention_cell(units=3)), ValueError, "num_units to equal"),
        (lambda: attention_cell()(tf.ones([2, 1]), tf.ones([2, 2])), TypeError, "clone"),
        (lambda: attention_cell().zero_state(4, tf.float32), tf.errors.OpError, "tile_batch"),
        (lambda: search(tf.ones([2, 2])), ValueError, "tile_batch"),
        (lambda: seq2seq.TrainingHelper(tf.ones([2, 3, 1]), 3), ValueError, "must have rank 1"),
    ],
)
def test_common_mistakes_say_what_to_do(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_mechanism_written_for_an_early_release_makes_the_same_variables():
    class Early(seq2seq.BahdanauAttention):
        def __call__(self, query, state):
            with tf.variable_scope("early"):
                score = attention_wrapper._bahdanau_score(query, self._keys, self._normalize)
            return self._probability_fn(score, state), state

    attention = Early(2, tf.ones([1, 3, 1]), [2], normalize=True)
    alignments, _ = attention(tf.ones([1, 2]), None)
    names = [variable.op.name for variable in tf.global_variables("early")]
    assert names == ["early/attention_v", "early/attention_g", "early/attention_b"]
    assert evaluate(alignments).tolist() == [[0.5, 0.5, 0]]
