"""Makes `import tensorflow_estimator` work, by restoring the private parts that it relies on."""

from __future__ import annotations

from typing import NoReturn

from tf1compat.shims._core import Patch, attributes, importer

from tf1compat._tf import api_modules


def _prepare() -> None:
    """Runs when the package starts to load, before any of its code that needs TF 2.15."""
    api_modules.register_estimator_api()
    api_modules.replace_estimator_tpu_api(_refuse_tpu)
    # The canned estimators are built from `tf.keras`, which in the TF2 API is now Keras 3.
    tf2 = importer.IMPORTER.tf2
    tf2.keras = tf2.compat.v2.keras = api_modules.keras_2()


def _refuse_tpu(name: str) -> NoReturn:
    raise AttributeError(attributes.advice(f"tensorflow.estimator.tpu.{name}"))


SHIMS = [Patch("tensorflow_estimator", _prepare, "Keras: Model.fit, evaluate, predict and export")]
