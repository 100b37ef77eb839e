"""Makes `import a.b.c` work wherever the shims make `a.b.c` work as an attribute."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import _callers, _facade, _internals, _lazy, _tables
from ._kinds import Gone, Package

_V1_NAMES = ("tensorflow.compat.v1", "tf1compat.v1")


class Finder(importlib.abc.MetaPathFinder):
    """Serves old module paths. It must come first, or an aliased package would load twice."""

    def __init__(self) -> None:
        self._aliases = set(_V1_NAMES)
        self._shims = _tables.by_name()  # Read now, because reading the tables imports them.

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        module = self._find_module(name, path)
        if module is None:
            return None
        self._aliases.add(name)
        return ModuleSpec(name, _AliasLoader(module), is_package=True)

    def _find_module(self, name: str, path: Sequence[str] | None) -> ModuleType | None:
        parent_name, _, child = name.rpartition(".")
        parent = sys.modules.get(parent_name)
        if isinstance(parent, _facade.Facade) and is_api(name):
            return _api_module(parent, child)
        if parent is not None and parent_name in self._aliases:
            return _child_of_alias(parent, name)
        if name not in self._shims or self._exists(name, path):
            return None
        if parent is not None and child in vars(parent):
            return None
        # A library that asks whether SciPy is installed must hear the truth.
        if parent is None and not _callers.is_users_code():
            return None
        return _from_tables(name)

    def _exists(self, name: str, path: Sequence[str] | None) -> bool:
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        return any(finder.find_spec(name, path) for finder in finders)


class _AliasLoader(importlib.abc.Loader):
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def exec_module(self, module: ModuleType) -> None:
        # An import returns what it finds in this slot, so the real module keeps its own name.
        sys.modules[module.__name__] = self._module


def is_api(name: str) -> bool:
    """Whether `name` is in the part of `tensorflow` that differs between TF1 and TF2."""
    top, child, *_ = *name.split("."), ""
    shared = child == "compat" or child in _internals.IMPLEMENTATION_PACKAGES
    return top == "tensorflow" and not shared


def _api_module(parent: _facade.Facade, child: str) -> ModuleType | None:
    name = f"{parent.__name__}.{child}"
    exists_in_tf2 = name.split(".")[1] in vars(parent._tf2)
    if not exists_in_tf2 and (module := _from_tables(name)):
        return module
    if isinstance(getattr(parent, child, None), ModuleType):
        return _facade.submodule(parent, child)
    return _from_tables(name)


def _child_of_alias(parent: ModuleType, name: str) -> ModuleType | None:
    for prefix in _V1_NAMES:
        if name.startswith(f"{prefix}."):
            name = "tensorflow" + name.removeprefix(prefix)
    child = name.rpartition(".")[2]
    if _lazy.is_supplied(name) and isinstance(module := _lazy.use(name), ModuleType):
        return module
    if isinstance(module := getattr(parent, child, None), ModuleType):
        return module
    real_name = f"{parent.__name__}.{child}"
    if real_name != name and parent.__path__ and not is_api(real_name) and _is_real(real_name):
        return importlib.import_module(real_name)
    if module is None and any(isinstance(s, Gone | Package) for s in _tables.enclosing(name)):
        raise ModuleNotFoundError(_lazy.advice(name))
    return None


def _is_real(name: str) -> bool:
    return not name.startswith(_V1_NAMES) and importlib.util.find_spec(name) is not None


def _from_tables(name: str) -> ModuleType | None:
    if isinstance(_tables.by_name().get(name), Gone):
        # Without `name=`, which `from a import b` would take as leave to drop the message.
        raise ModuleNotFoundError(_lazy.advice(name))
    if _lazy.is_supplied(name) and isinstance(module := _lazy.use(name), ModuleType):
        return module
    return None
