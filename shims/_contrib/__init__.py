"""The parts of `tf.contrib` that no maintained package provides, under their old module names."""
