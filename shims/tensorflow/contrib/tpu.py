"""`tf.contrib.tpu`, which became `tf.estimator.tpu` and `tf.tpu`."""

from tf1compat.shims._core import Alias, Package

_NAME = "tensorflow.contrib.tpu"
_ESTIMATOR = "tensorflow_estimator.python.estimator.tpu"
_TODAY = "Keras with tf.distribute.TPUStrategy"
_FROM_ESTIMATOR = {
    "tpu_config": "InputPipelineConfig RunConfig TPUConfig",
    "tpu_estimator": "TPUEstimator TPUEstimatorSpec export_estimator_savedmodel",
}

SHIMS = [
    Package(_NAME, ["tensorflow.compat.v1:tpu"], _TODAY),
    *(
        Alias(f"{_NAME}.{name}", f"{_ESTIMATOR}.{module}:{name}", _TODAY)
        for module, names in _FROM_ESTIMATOR.items()
        for name in names.split()
    ),
]
