"""The module behind `import tensorflow`: TF1 to old code, and TF2 to libraries written for TF2."""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

from . import _callers

_IMPORT_ATTRIBUTES = frozenset({"__doc__", "__file__", "__path__", "__spec__"})


class Facade(ModuleType):
    """Stands for `tensorflow` or one of its API modules, in the version that the caller expects.

    `sys.modules` has one slot for both kinds of caller, so the choice is made at each access.
    """

    __slots__ = ("_path", "_tf1", "_tf2")

    def __init__(self, name: str, tf1: ModuleType, tf2: ModuleType) -> None:
        super().__init__(name)
        self._tf1, self._tf2, self._path = tf1, tf2, name.split(".")[1:]
        self.__doc__, self.__file__, self.__path__ = tf2.__doc__, tf2.__file__, tf2.__path__

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return vars(module_behind(self))

    def __getattr__(self, name: str) -> Any:
        # The v1 modules cache by the identity of the name, and update only the interned one.
        return getattr(module_behind(self), sys.intern(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__slots__ or name in _IMPORT_ATTRIBUTES:
            super().__setattr__(name, value)
        elif not isinstance(value, Facade):  # An import binds each submodule to its parent.
            setattr(module_behind(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(module_behind(self), name)

    def __dir__(self) -> list[str]:
        return dir(module_behind(self))


def module_behind(facade: Facade) -> ModuleType:
    """The module that `facade` stands for, to the code that is asking."""
    root = facade._tf2 if _callers.package() in _callers.TF2_LIBRARIES else facade._tf1
    return functools.reduce(getattr, facade._path, root)


def submodule(facade: Facade, name: str) -> Facade:
    """The facade of the API module `facade.name`."""
    return Facade(f"{facade.__name__}.{name}", facade._tf1, facade._tf2)
