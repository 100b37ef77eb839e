"""TensorFlow before 1.0. A call that was valid on TF 1.15 keeps the meaning that it had there."""
