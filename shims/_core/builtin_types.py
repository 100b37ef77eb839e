"""Adds attributes to types that are written in C."""

from __future__ import annotations

import ctypes
import gc
from typing import Any


def add_attribute(cls: type, name: str, value: Any) -> None:
    """Sets `cls.name` to `value`, unless the type has that attribute."""
    if not hasattr(cls, name):
        # C types refuse `setattr`, so write to the dictionary behind the read-only view and then
        # clear the interpreter's method cache.
        (attributes,) = gc.get_referents(vars(cls))
        attributes[name] = value
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(cls)
