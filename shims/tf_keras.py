"""The path at which TensorFlow looks for the batch normalization that tf-slim uses."""

from tf1compat.shims._core import Alias

SHIMS = [Alias("tf_keras.legacy_tf_layers", "tf_keras.src.legacy_tf_layers", "tf.keras.layers")]
