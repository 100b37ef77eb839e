"""Gives modules their missing attributes, each loaded when it is first asked for."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
from types import ModuleType
from typing import Any

from . import _callers, _internals, _tables, _usage
from ._kinds import Alias, Gone, Package, Wrap

_MISSING: Any = object()
_armed: set[tuple[str, ModuleType]] = set()


class MadePackage(ModuleType):
    """A module that no longer exists, made from a `Package` entry and the entries under it."""

    __slots__ = ("_sources",)

    def __init__(self, name: str, sources: tuple[str, ...]) -> None:
        super().__init__(name)
        super().__setattr__("_sources", sources)
        self.__path__ = []
        self.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [name for name in dir(self) if not name.startswith("_")]
        if name.startswith("__"):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        full_name = f"{self.__name__}.{name}"
        if isinstance(_tables.by_name().get(full_name), Alias):
            return use(full_name)
        for source in self._sources:
            if (value := getattr(resolve(source), name, _MISSING)) is not _MISSING:
                return value
        if is_supplied(full_name):
            return use(full_name)
        raise AttributeError(advice(full_name))

    def __setattr__(self, name: str, value: Any) -> None:
        # An import binds each submodule to its parent. That would hide a function of the same
        # name, such as `arg_scope`.
        if not (isinstance(value, ModuleType) and hasattr(self, name)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        sources = map(resolve, self._sources)
        names = {name for source in sources for name in getattr(source, "__all__", dir(source))}
        return sorted(names.union(vars(self), _supplied_children(self.__name__)))


class DeferredModule(ModuleType):
    """Stands for the module that the tables give its name, which loads on first use."""

    def __getattr__(self, name: str) -> Any:
        return getattr(use(self.__name__), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(use(self.__name__), name, value)

    def __dir__(self) -> list[str]:
        return dir(use(self.__name__))

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return vars(use(self.__name__))


@functools.cache
def resolve(target: str) -> Any:
    """Imports "module" or "module:attribute"."""
    module, _, path = target.partition(":")
    root = importlib.import_module(module, __package__)
    return functools.reduce(getattr, path.split(".") if path else (), root)


def is_supplied(name: str) -> bool:
    """Whether the tables give `name` a value, by an entry or as a package on the way to one."""
    shims = _tables.enclosing(name)
    if not shims:
        return False
    if shims[0].name == name:
        return isinstance(shims[0], Alias | Package)
    return isinstance(shims[0], Package) and name in _tables.owners()


def _supplied_children(owner: str) -> list[str]:
    return [name for name, shim in _tables.children(owner) if isinstance(shim, Alias | Package)]


def use(name: str) -> Any:
    """The value that the tables give `name`."""
    value = _load(name)
    shim = _tables.by_name().get(name)
    is_only_a_path = shim is None or (isinstance(shim, Package) and not shim.sources)
    if not is_only_a_path and _callers.is_users_code():
        _usage.record(name)
    return value


@functools.cache
def _load(name: str) -> Any:
    shim = _tables.by_name().get(name)
    if not isinstance(shim, Alias):
        return MadePackage(name, shim.sources if isinstance(shim, Package) else ())
    value = resolve(shim.target)
    if isinstance(value, ModuleType) and name in _tables.owners():
        arm(name, value)
    return value


def advice(name: str) -> str:
    """The error message for a name at or under a table entry, which has no shim itself."""
    shim = _tables.enclosing(name)[0]
    if isinstance(shim, Gone):
        remedy = f"Use {shim.replacement} instead"
    else:
        remedy = f"For {shim.name}, today's code uses {shim.replacement}"
    return f"{name} is not available, and tf1compat has no shim for it. {remedy}. [no-shim]"


def arm(owner: str, module: ModuleType) -> None:
    """Applies to `module` the entries directly under the name `owner`."""
    if (owner, module) in _armed or isinstance(module, MadePackage):
        return
    _armed.add((owner, module))
    for name, shim in _tables.children(owner):
        if isinstance(shim, Wrap):
            setattr(module, name, resolve(shim.target)(getattr(module, name)))
        elif isinstance(shim, Alias) and _internals.is_keras_loader(vars(module).get(name)):
            # Overwritten, not deleted: `delattr` on a v1 module crashes TensorFlow 2.16.
            setattr(module, name, DeferredModule(shim.name))
    _add_fallback(owner, module)


def _add_fallback(owner: str, module: ModuleType) -> None:
    """Python calls a module's `__getattr__` only for absent names, so none is ever replaced."""
    namespace = _internals.namespace(module)
    stock_fallback = namespace.get("__getattr__")

    def fallback(name: str) -> Any:
        if name == "__all__" and _callers.is_users_code():  # For `from owner import *`.
            names = [*namespace, *_supplied_children(owner)]
            return [name for name in names if not name.startswith("_")]
        full_name = f"{owner}.{name}"
        shim = _tables.by_name().get(full_name)
        if shim is not None and _callers.package() not in _callers.SCIENCE_LIBRARIES:
            if isinstance(shim, Gone):
                raise AttributeError(advice(full_name))
            if _has_submodule(module, name):
                return importlib.import_module(full_name)
            if isinstance(shim, Alias | Package):
                return use(full_name)
        if stock_fallback is not None:
            return stock_fallback(name)
        raise AttributeError(f"module {owner!r} has no attribute {name!r}")

    namespace["__getattr__"] = fallback


@functools.cache
def _has_submodule(module: ModuleType, name: str) -> bool:
    """Whether `module.name` is a real module that merely has not been imported yet."""
    is_api = _internals.namespace(module) is not vars(module)
    path = [] if is_api else vars(module).get("__path__", [])
    return importlib.machinery.PathFinder.find_spec(name, path) is not None
