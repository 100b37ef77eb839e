"""Loads tensorflow-estimator's TPU classes, which import three modules that TensorFlow has removed.

Only code for a real TPU uses those modules, so `TPUEstimator(use_tpu=False)` works without them.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

PACKAGE = "tensorflow_estimator.python.estimator.tpu"
_REMOVED = ("session_support", "tpu_embedding", "tpu_embedding_gradient")
_PUBLIC = {
    "InputPipelineConfig": "tpu_config",
    "RunConfig": "tpu_config",
    "TPUConfig": "tpu_config",
    "TPUEstimator": "tpu_estimator",
    "TPUEstimatorSpec": "tpu_estimator",
}


def defer_api() -> None:
    """Makes `tf.estimator.tpu` load its classes on first use, and not with `tf.estimator`."""

    def get(name: str) -> Any:
        if name not in _PUBLIC:
            raise AttributeError(f"module 'tensorflow.estimator.tpu' has no attribute {name!r}")
        return getattr(importlib.import_module(f"{PACKAGE}.{_PUBLIC[name]}"), name)

    for api in "_api.v1", "python.estimator.api._v1":
        module = ModuleType(f"tensorflow_estimator.{api}.estimator.tpu")
        vars(module).update(__getattr__=get, __all__=list(_PUBLIC), __dir__=_PUBLIC.keys)
        sys.modules.setdefault(module.__name__, module)


def load(package: ModuleType) -> None:
    """Imports the modules of `PACKAGE`, once the empty package itself has been imported."""
    with contextlib.ExitStack() as stack:
        for name in _REMOVED:
            stack.enter_context(_importable(f"tensorflow.python.tpu.{name}"))
        importlib.import_module(f"{package.__name__}.tpu_estimator")


@contextlib.contextmanager
def _importable(name: str) -> Iterator[None]:
    """For one `with` block, a module that is missing imports as one whose classes all raise."""
    try:
        importlib.import_module(name)
    except ImportError:
        pass
    else:
        yield
        return

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"TensorFlow has removed {name}, which TPUEstimator needs on a TPU. "
            "Pass use_tpu=False, or use Keras with tf.distribute.TPUStrategy. [no-shim]"
        )

    def get(attribute: str) -> type:
        if attribute.startswith("__"):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return type(attribute, (), {"__new__": refuse})

    module = sys.modules[name] = ModuleType(name)
    vars(module)["__getattr__"] = get
    try:
        yield
    finally:
        del sys.modules[name]
