"""`contrib.crf`, on sequences of 3, 2, 1 and 0 steps."""

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate, probe, ramp

TOLERANCE = 1e-4
LENGTHS = np.int32([3, 2, 1, 0])


def log_likelihood():
    scores, tags = tf.get_variable("scores", [4, 3, 3]), np.arange(12, dtype=np.int32) % 5 % 3
    return probe(tf.contrib.crf.crf_log_likelihood(scores, tf.reshape(tags, [4, 3]), LENGTHS))


def decoding():
    crf, scores, transitions = tf.contrib.crf, ramp(4, 3, 3), ramp(3, 3)
    tensors = tf.constant(scores), tf.constant(transitions), tf.constant(LENGTHS)
    allowed = tf.constant(scores < 0.5)
    multitag = crf.crf_multitag_sequence_score(tensors[0], allowed, LENGTHS, tensors[1])
    in_numpy = crf.viterbi_decode(scores[0], transitions)
    return in_numpy, evaluate([crf.crf_decode(*tensors), multitag])


def lengths_of_truncated_sequences():
    scores, tags = tf.constant(ramp(2, 2, 3)), tf.constant([[0, 2], [1, 1]])
    return probe(tf.contrib.crf.crf_log_likelihood(scores, tags, tf.constant([5, 3])))


def padding_that_is_no_tag():
    scores, tags = tf.constant(ramp(3, 2, 3)), tf.constant([[1, 3], [2, -1], [0, 1]])
    return probe(tf.contrib.crf.crf_log_likelihood(scores, tags, tf.constant([1, 1, 2])))


COMPUTATIONS = [log_likelihood, decoding, lengths_of_truncated_sequences, padding_that_is_no_tag]
