"""`tf.estimator`, from the last release of tensorflow-estimator, which was made for TF 2.15."""

from tf1compat.shims._core import Alias, Gone

_TODAY = "Keras: Model.fit, evaluate, predict and export"
SHIMS = [
    Alias("tensorflow.estimator", "tensorflow_estimator._api.v1.estimator", _TODAY),
    *(
        Gone(f"tensorflow.estimator.BoostedTrees{kind}", "TensorFlow Decision Forests")
        for kind in ("Classifier", "Estimator", "Regressor")
    ),
]
