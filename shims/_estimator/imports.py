"""Makes `import tensorflow_estimator` work, by restoring the private parts that it relies on."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType
from typing import NoReturn

from .. import _lazy

_TPU_MODULES = (
    "tensorflow_estimator._api.v1.estimator.tpu",
    "tensorflow_estimator.python.estimator.api._v1.estimator.tpu",
)


class _NoTpu(ModuleType):
    """Stands in for the TPU API, which imports modules that TensorFlow has removed."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(_lazy.advice(f"tensorflow.estimator.tpu.{name}"))


def prepare() -> None:
    """Runs when the package starts to load, before any of its code that needs TF 2.15."""
    _register_api_name()
    _use_keras_2()
    for name in _TPU_MODULES:
        sys.modules.setdefault(name, _NoTpu(name))


def _use_keras_2() -> None:
    """The canned estimators are built from `tf.keras`, which in the TF2 API is now Keras 3."""
    tf2 = sys.modules["tensorflow"]._tf2
    tf2.keras = tf2.compat.v2.keras = importlib.import_module("tf_keras.api._v2.keras")


def _register_api_name() -> None:
    from tensorflow.python.util import tf_export

    vars(tf_export).setdefault("ESTIMATOR_API_NAME", "estimator")
    for registry, suffix in (tf_export.API_ATTRS, ""), (tf_export.API_ATTRS_V1, "_v1"):
        attributes = type(registry[tf_export.TENSORFLOW_API_NAME])(
            f"_estimator_api_names{suffix}", f"_estimator_api_constants{suffix}"
        )
        registry.setdefault(tf_export.ESTIMATOR_API_NAME, attributes)
