"""`tf.estimator`."""

from .._kinds import Alias, Gone, Patch

_TODAY = "Keras: Model.fit, evaluate, predict and export"
_TREES = "TensorFlow Decision Forests"

SHIMS = (
    Alias("tensorflow.estimator", "tensorflow_estimator._api.v1.estimator", _TODAY),
    Alias("tensorflow.python.estimator", "tensorflow_estimator.python.estimator", _TODAY),
    Alias(
        "tensorflow.python.distribute.estimator_training",
        "._estimator.estimator_training",
        "tf.distribute",
    ),
    Patch(
        "tensorflow_estimator",
        "._estimator.imports:prepare",
        _TODAY,
        after="tensorflow_estimator.python",
    ),
    Gone("tensorflow.estimator.tpu", "tf.estimator.Estimator, or Keras with a TPUStrategy"),
    Gone("tensorflow.estimator.BoostedTreesClassifier", _TREES),
    Gone("tensorflow.estimator.BoostedTreesEstimator", _TREES),
    Gone("tensorflow.estimator.BoostedTreesRegressor", _TREES),
)
