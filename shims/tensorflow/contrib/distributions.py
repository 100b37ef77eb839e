"""`tf.contrib.distributions`, as far as core TensorFlow has it."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.distributions"
_TODAY = "tensorflow_probability"
# These modules left contrib for core TensorFlow in TF 1.2.
_MOVED = """bernoulli beta categorical dirichlet dirichlet_multinomial distribution exponential
    gamma kullback_leibler laplace multinomial normal student_t uniform"""

SHIMS = [
    Package(_NAME, ["tensorflow.compat.v1:distributions"], _TODAY),
    *(
        Alias(f"{_NAME}.python.ops.{name}", f"tensorflow.python.ops.distributions.{name}", _TODAY)
        for name in _MOVED.split()
    ),
]
