"""Finds a name of TensorFlow 1.15 under another of the names that the same object had.

The code here is not the user's, so its imports and lookups see only what exists today and what the
files declare. They never get a placeholder, and never come back to this module.
"""

from __future__ import annotations

import ast
import dataclasses
import functools
import importlib
import pkgutil
from types import ModuleType
from typing import Any

from tf1compat._tf import api_modules

from . import manifest, registry
from .kinds import Gone

MISSING: Any = object()


@dataclasses.dataclass(frozen=True)
class Equivalent:
    """An object, and the dotted name under which it was found. A constant has no such name."""

    value: Any
    path: str | None


@functools.cache
def resolve(reference: str) -> Any:
    """The object that a reference, as `kinds.py` describes it, stands for."""
    module, _, path = reference.partition(":")
    root = importlib.import_module(module, registry.PACKAGE)
    return functools.reduce(getattr, path.split(".") if path else (), root)


def attribute(reference: str, name: str) -> Any:
    """The attribute `name` of the module that `reference` stands for, or MISSING."""
    return getattr(resolve(reference), name, MISSING)


def is_real_module(name: str) -> bool:
    """Whether `name` can be imported, and comes from a file."""
    try:
        return hasattr(importlib.import_module(name), "__file__")
    except ImportError:
        return False


def find(name: str) -> Equivalent | None:
    """What stands today for the function, class or value that TensorFlow 1.15 called `name`."""
    definition = manifest.lookup(name)
    if definition is None or isinstance(registry.get(name), Gone):
        return None
    if definition.kind == "foreign":
        try:
            return Equivalent(pkgutil.resolve_name(definition.origin), definition.origin)
        except (AttributeError, ImportError):
            pass

    # The public API comes first: its Keras classes are tf-keras', and not TensorFlow's old copies.
    def rank(path: str) -> tuple[bool, bool, int, str]:
        return not api_modules.is_public(path), path != definition.origin, path.count("."), path

    for path in sorted(manifest.paths(name), key=rank):
        value = _load(path)
        if value is not MISSING and not isinstance(value, ModuleType):
            return Equivalent(value, path)
    if definition.detail.startswith("="):
        return Equivalent(ast.literal_eval(definition.detail[1:]), None)
    return None


def _load(path: str) -> Any:
    owner, _, name = path.rpartition(".")
    try:
        if api_modules.is_public(path):
            return resolve(f"tensorflow.compat.v1:{path.removeprefix('tensorflow.')}")
        return attribute(owner, name) if owner else MISSING
    except (AttributeError, ImportError):
        return MISSING
