"""All that the shims' machinery knows about TensorFlow's private parts."""

from __future__ import annotations

from types import ModuleType
from typing import Any

# The folders of TensorFlow's implementation. Every other `tensorflow.x` is generated API.
IMPLEMENTATION_PACKAGES = frozenset(
    {"_api", "compiler", "core", "dtensor", "lite", "python", "security", "tools", "tsl"}
)


def namespace(module: ModuleType) -> dict[str, Any]:
    """The dictionary in which a module's `__getattr__` is looked up; v1 modules are wrapped."""
    return vars(vars(module).get("_tfmw_wrapped_module", module))


def is_keras_loader(value: object) -> bool:
    """Whether `value` is TensorFlow's stand-in for a part of Keras, which leads to Keras 3."""
    from tensorflow.python.util import lazy_loader

    return type(value) is lazy_loader.KerasLazyLoader


def lookup_ops() -> ModuleType:
    """The vocabulary tables, which have no public name."""
    from tensorflow.python.ops import lookup_ops

    return lookup_ops
