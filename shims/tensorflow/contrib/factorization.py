"""The k-means of `tf.contrib.factorization`, from core TensorFlow and tensorflow-estimator."""

from tf1compat.shims._core import Alias, Gone, Package

_NAME = "tensorflow.contrib.factorization"
_TODAY = "sklearn.cluster.MiniBatchKMeans"
SHIMS = [
    Package(_NAME, [], _TODAY),
    Alias(f"{_NAME}.KMeans", "tensorflow.python.ops.clustering_ops:KMeans", _TODAY),
    Alias(
        f"{_NAME}.KMeansClustering", "tensorflow.compat.v1:estimator.experimental.KMeans", _TODAY
    ),
    Gone(f"{_NAME}.GMM", "sklearn.mixture.GaussianMixture"),
]
