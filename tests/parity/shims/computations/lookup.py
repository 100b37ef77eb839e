"""`contrib.lookup`."""

import tensorflow as tf

from tests.parity.shims.results import evaluate


def lookup():
    tables = tf.contrib.lookup
    words, ids = tf.constant(["b", "z"]), tf.constant([1, 5], tf.int64)
    pairs = tables.KeyValueTensorInitializer(["a", "b"], [3, 4])
    return evaluate(
        [
            tables.HashTable(pairs, -7).lookup(words),
            tables.index_table_from_tensor(mapping=["a", "b"], num_oov_buckets=1).lookup(words),
            tables.index_to_string_table_from_tensor(mapping=["a", "b"]).lookup(ids),
            tables.string_to_index(words, ["a", "b"], default_value=9),
            tables.index_to_string(ids, ["a", "b"], default_value="?"),
        ]
    )


COMPUTATIONS = [lookup]
