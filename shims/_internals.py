"""All that the shims' machinery knows about TensorFlow's private parts."""

from __future__ import annotations

import contextlib
from types import ModuleType
from typing import Any

# The folders of TensorFlow's implementation. Every other `tensorflow.x` is generated API.
IMPLEMENTATION_PACKAGES = frozenset(
    {"_api", "compiler", "core", "dtensor", "lite", "python", "security", "tools", "tsl"}
)


def namespace(module: ModuleType) -> dict[str, Any]:
    """The dictionary in which a module's `__getattr__` is looked up; v1 modules are wrapped."""
    return vars(vars(module).get("_tfmw_wrapped_module", module))


def drop_keras_loader(module: ModuleType, name: str) -> None:
    """Removes `module.name` if it is TensorFlow's stand-in for a part of Keras."""
    from tensorflow.python.util import lazy_loader

    if type(vars(module).get(name)) is lazy_loader.KerasLazyLoader:
        # The wrapper's cache complains about a name that nobody has read yet.
        with contextlib.suppress(KeyError):
            delattr(module, name)
        module.__all__.append(name)


def lookup_ops() -> ModuleType:
    """The vocabulary tables, which have no public name."""
    from tensorflow.python.ops import lookup_ops

    return lookup_ops
