import pytest
import tensorflow as tf
from tensorflow.contrib import layers


def test_a_real_valued_column_parses_and_normalizes():
    column = layers.real_valued_column("x", 2, default_value=3.0, normalizer=lambda x: x + 1)
    features = tf.parse_example([b""], layers.create_feature_spec_for_parsing([column]))
    with tf.Session() as session:
        assert session.run(tf.feature_column.input_layer(features, [column])).tolist() == [[4, 4]]


def test_a_new_embedding_needs_both_sizes():
    with pytest.raises(ValueError, match="both needed"):
        layers.embed_sequence([1], 3)
