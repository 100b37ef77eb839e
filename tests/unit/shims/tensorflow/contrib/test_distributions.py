import tensorflow as tf
from tensorflow.contrib.distributions.python.ops import bernoulli, categorical


def test_the_modules_of_early_releases_hold_cores_classes():
    assert bernoulli.Bernoulli is tf.distributions.Bernoulli
    assert categorical.Categorical is tf.distributions.Categorical
