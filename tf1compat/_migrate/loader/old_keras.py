"""Keras 2, for TF1 modules that `import keras` in a process that keeps Keras 3."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType
from typing import Any

from tf1compat.shims._keras import choice, keras_2, uses

_MISSING: Any = object()


def find(name: str, file: str, wants_submodule: bool) -> ModuleType | None:
    """What `__import__` gives the TF1 code in `file`, if the name is part of Keras 2."""
    top, *path = name.split(".")
    if top != "keras" or not keras_2.is_module(tuple(path)) or _means_keras_3(file):
        return None
    return _module(tuple(path) if wants_submodule else ())


@functools.cache
def _means_keras_3(file: str) -> bool:
    return choice.shows_keras_3(uses.of_package(file), importlib.import_module("keras"))


@functools.cache
def _module(path: keras_2.Path) -> ModuleType:
    module = ModuleType(".".join(["keras", *path]))

    def get(name: str) -> Any:
        if name == "__all__":
            return keras_2.public_names(path)
        is_special = name.startswith("__") and name != "__version__"
        value = _MISSING if is_special else keras_2.attribute(path, name, _MISSING)
        if value is _MISSING:
            raise AttributeError(f"module {module.__name__!r} of Keras 2 has no attribute {name!r}")
        return _module(value.path) if type(value) is keras_2.Module else value

    vars(module)["__getattr__"] = get
    return module
