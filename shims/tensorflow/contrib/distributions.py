"""`tf.contrib.distributions`, as far as core TensorFlow has it."""

from tf1compat.shims._core import Package

SHIMS = [
    Package(
        "tensorflow.contrib.distributions",
        ["tensorflow.compat.v1:distributions"],
        "tensorflow_probability",
    )
]
