"""`tf.contrib`."""

from .._kinds import Gone, Package

SHIMS = (
    Package("tensorflow.contrib", (), "core TensorFlow, Keras or tf_slim"),
    Package("tensorflow.contrib.slim", ("tf_slim",), "tf_slim"),
    Gone("tensorflow.contrib.seq2seq", "tf.keras.layers.RNN with tf.keras.layers.Attention"),
)
