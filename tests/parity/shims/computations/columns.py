"""`contrib.layers`' feature columns."""

import tensorflow as tf

from tests.parity.shims.results import outcome, probe

TOLERANCE = 1e-5


def features():
    return {
        "kind": tf.constant([["a"], ["z"], ["c"]]),
        "other": tf.constant(["b", "c", "a"]),
        "words": tf.SparseTensor([[0, 0], [0, 1], [2, 0]], ["p", "q", "r"], [3, 2]),
        "code": tf.constant([[7], [1], [-1]], tf.int64),
        "size": tf.constant([[0.5, 2.0], [-1.0, 0.0], [1.0, 1.0]]),
        "weight": tf.constant([[2.0], [3.0], [4.0]]),
    }


class Columns:
    def __init__(self):
        layers = tf.contrib.layers
        self.kind = layers.sparse_column_with_keys("kind", ["a", "b", "c"])
        self.other = layers.sparse_column_with_keys("other", ["a", "b", "c"])
        self.words = layers.sparse_column_with_hash_bucket("words", 4, "sqrtn")
        self.code = layers.sparse_column_with_integerized_feature("code", 3)
        self.weighted = layers.weighted_sparse_column(self.kind, "weight")
        self.size = layers.real_valued_column("size", 2, normalizer=lambda x: x - 0.25)
        self.buckets = layers.bucketized_column(self.size, [0.0])
        self.cross = layers.crossed_column([self.kind, self.words, self.buckets], 5)
        self.keyed_cross = layers.crossed_column([self.code, self.words], 5, hash_key=7)


def input_layer():
    layers, c = tf.contrib.layers, Columns()
    columns = [
        c.size,
        c.buckets,
        layers.one_hot_column(c.words),
        layers.one_hot_column(c.weighted),
        layers.embedding_column(c.words, 2, max_norm=0.3),
        layers.embedding_column(c.cross, 1, "sum"),
        layers.scattered_embedding_column("words", 6, 2, hash_key=3),
        *layers.shared_embedding_columns([c.other, c.kind], 2),
    ]
    return probe(layers.input_from_feature_columns(features(), columns))


def linear_models():
    layers, c = tf.contrib.layers, Columns()
    columns = [c.kind, c.words, c.code, c.weighted, c.size, c.buckets, c.cross, c.keyed_cross]
    apart = layers.weighted_sum_from_feature_columns(features(), columns, 1)[0]
    joint = layers.joint_weighted_sum_from_feature_columns(features(), [c.other, c.code], 1)[0]
    return probe([apart, joint])


def in_core_layers():
    layers, c = tf.contrib.layers, Columns()
    dense = [c.size, c.buckets, layers.embedding_column(c.words, 2), layers.one_hot_column(c.kind)]
    linear = tf.feature_column.linear_model(features(), [c.size, c.words, c.cross, c.weighted])
    return probe([tf.feature_column.input_layer(features(), dense), linear])


def sequences_and_encoders():
    layers = tf.contrib.layers
    steps = {
        "words": tf.SparseTensor([[0, 0, 0], [0, 1, 0], [1, 0, 0]], ["p", "q", "r"], [2, 2, 1]),
        "size": tf.constant([[1.0, 2.0], [3.0, 4.0]]),
    }
    words = Columns().words
    columns = [layers.embedding_column(words, 2), layers.one_hot_column(words)]
    columns.append(layers.real_valued_column("size"))
    ids = tf.constant([[1, 2, 0], [0, 0, 0]], tf.int64)
    encoded = [layers.bow_encoder(ids, 3, 2), layers.embed_sequence(ids, 3, 2, unique=True)]
    return probe([layers.sequence_input_from_feature_columns(steps, columns), *encoded])


def parsing_and_errors():
    layers, c = tf.contrib.layers, Columns()
    count = layers.real_valued_column("count", 2, 1, tf.int64)
    spec = layers.create_feature_spec_for_parsing([c.cross, c.weighted, count])
    return {
        "spec": {name: repr(feature) for name, feature in spec.items()},
        "errors": [
            outcome(layers.input_from_feature_columns, features(), [c.kind]),
            outcome(layers.weighted_sum_from_feature_columns, features(), [c.kind, c.kind], 1),
            outcome(layers.bucketized_column, c.kind, [0]),
            outcome(layers.bucketized_column, c.size, [1, 0]),
            outcome(layers.crossed_column, [c.kind, c.size], 5),
            outcome(layers.real_valued_column, "x", None),
            outcome(layers.real_valued_column, "x", 1, 0.5, tf.int32),
        ],
    }


COMPUTATIONS = [input_layer, linear_models, in_core_layers, sequences_and_encoders]
COMPUTATIONS += [parsing_and_errors]
