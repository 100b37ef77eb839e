"""`tf.contrib.learn`. Its names are declared by the files at their implementation paths."""

from tf1compat.shims._core import Alias, Gone, Package

_NAME = "tensorflow.contrib.learn"
_INNER = f"{_NAME}.python.learn"
_FILES = f"{__name__}.python.learn"
_SAVED_MODEL = "the estimator's export_savedmodel"
SHIMS = [
    Package(_NAME, [], "tf.keras"),
    Alias(f"{_NAME}.Evaluable", f"{_FILES}.trainable:Evaluable", "tf.keras.Model"),
    Alias(f"{_NAME}.NotFittedError", f"{_FILES}.estimators.estimator:NotFittedError", "ValueError"),
    Alias(f"{_INNER}.estimators.metric_key", f"{_FILES}.estimators.constants", "plain strings"),
    Alias(f"{_INNER}.estimators.prediction_key", f"{_FILES}.estimators.constants", "plain strings"),
    Gone(f"{_INNER}.utils.export.export_estimator", _SAVED_MODEL),
    Gone(f"{_INNER}.monitors.ExportMonitor", _SAVED_MODEL),
    Gone(f"{_NAME}.KMeansClustering", "sklearn.cluster.MiniBatchKMeans"),
    Gone(f"{_NAME}.DynamicRnnEstimator", "tf.keras.layers.RNN"),
    Gone(f"{_NAME}.SVM", "a LinearEstimator with a binary_svm_head"),
]
