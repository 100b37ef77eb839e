"""Makes `import tensorflow_estimator` work, by restoring the private parts that it relies on."""

from __future__ import annotations

from tf1compat.shims._core import Patch, importer
from wrapt import register_post_import_hook

from tf1compat._tf import api_modules, tpu_estimator


def _prepare() -> None:
    """Runs when the package starts to load, before any of its code that needs TF 2.15."""
    api_modules.register_estimator_api()
    tpu_estimator.defer_api()
    register_post_import_hook(tpu_estimator.load, tpu_estimator.PACKAGE)
    # The canned estimators are built from `tf.keras`, which in the TF2 API is now Keras 3.
    tf2 = importer.IMPORTER.tf2
    tf2.keras = tf2.compat.v2.keras = api_modules.keras_2()


SHIMS = [Patch("tensorflow_estimator", _prepare, "Keras: Model.fit, evaluate, predict and export")]
