"""Gives modules their missing attributes, and makes the modules that are missing altogether."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tf1compat._tf import api_modules

from . import callers, registry, usage
from .kinds import Alias, Gone, Package, Wrap
from .proxy import Proxy

_MISSING: Any = object()
_extended: set[tuple[str, ModuleType]] = set()


def is_supplied(name: str) -> bool:
    """Whether the shims give `name` a value, by an entry or as a package on the way to one."""
    if shim := registry.get(name):
        return isinstance(shim, Alias | Package)
    enclosing = list(registry.enclosing(name))
    return bool(enclosing and isinstance(enclosing[-1], Package) and registry.children(name))


def use(name: str) -> Any:
    """The value that the shims give `name`. A use by the user's code is recorded."""
    value = _load(name)
    shim = registry.get(name)
    is_only_a_path = shim is None or (isinstance(shim, Package) and not shim.sources)
    if not is_only_a_path and callers.is_users_code():
        usage.record(name)
    return value


def advice(name: str) -> str:
    """The error message for a name that has no shim, and lies at or under an entry."""
    *_, shim = registry.enclosing(name)
    if isinstance(shim, Gone):
        remedy = f"Use {shim.replacement} instead"
    else:
        remedy = f"For {shim.name}, today's code uses {shim.replacement}"
    return f"{name} is not available, and tf1compat has no shim for it. {remedy}. [no-shim]"


@functools.cache
def extend_on_import(owner: str) -> None:
    """Extends the module `owner` once it is imported, unless it is part of TensorFlow's API."""
    from wrapt import register_post_import_hook

    if not api_modules.is_api(owner):
        register_post_import_hook(functools.partial(extend, owner), owner)


def extend(owner: str, module: ModuleType) -> None:
    """Applies the entries under the name `owner` to `module` and to its submodules."""
    if isinstance(module, Proxy) or (owner, module) in _extended:
        return
    _extended.add((owner, module))
    for shim in registry.entries_under(owner):
        name = shim.name.rpartition(".")[2]
        if isinstance(shim, Wrap):
            setattr(module, name, shim.wrap(getattr(module, name)))
        elif isinstance(shim, Alias) and api_modules.is_keras_loader(vars(module).get(name)):
            # Overwritten, not deleted: `delattr` on a v1 module crashes TensorFlow 2.16.
            setattr(module, name, Proxy(shim.name, functools.partial(use, shim.name)))
    _add_fallback(owner, module)
    for child in registry.owners_under(owner):
        submodule = vars(module).get(child.rpartition(".")[2])
        if api_modules.is_api(child) and isinstance(submodule, ModuleType):
            extend(child, submodule)
        extend_on_import(child)
    for patch in registry.patches(owner):
        patch.apply()


def _add_fallback(owner: str, module: ModuleType) -> None:
    """Gives `module` a `__getattr__` for its shims. Python calls that only for absent names."""
    namespace = api_modules.namespace(module)
    stock_fallback = namespace.get("__getattr__")

    def fallback(name: str) -> Any:
        if name == "__all__" and callers.is_users_code():  # For `from owner import *`.
            names = [*namespace, *registry.attribute_names(owner)]
            return [name for name in names if not name.startswith("_")]
        full_name = f"{owner}.{name}"
        shim = registry.get(full_name)
        if shim is not None and callers.package() not in callers.SCIENCE_LIBRARIES:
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
    is_api = api_modules.namespace(module) is not vars(module)
    path = [] if is_api else vars(module).get("__path__", [])
    return importlib.machinery.PathFinder.find_spec(name, path) is not None


@functools.cache
def _load(name: str) -> Any:
    shim = registry.get(name)
    if not isinstance(shim, Alias):
        return _make_package(name, shim.sources if isinstance(shim, Package) else ())
    value = _resolve(shim.target) if isinstance(shim.target, str) else shim.target
    if isinstance(value, ModuleType) and registry.children(name):
        extend(name, value)
    return value


@functools.cache
def _resolve(reference: str) -> Any:
    module, _, path = reference.partition(":")
    root = importlib.import_module(module, registry.PACKAGE)
    return functools.reduce(getattr, path.split(".") if path else (), root)


def _make_package(owner: str, sources: Sequence[str]) -> ModuleType:
    """A module that has the entries under the name `owner`, and the attributes of `sources`."""

    def get(name: str) -> Any:
        if name == "__all__":
            return [name for name in names() if not name.startswith("_")]
        if name.startswith("__"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        full_name = f"{owner}.{name}"
        if isinstance(registry.get(full_name), Alias):
            return use(full_name)
        for source in sources:
            if (value := getattr(_resolve(source), name, _MISSING)) is not _MISSING:
                return value
        if is_supplied(full_name):
            return use(full_name)
        raise AttributeError(advice(full_name))

    def names() -> list[str]:
        found = {*vars(module), *registry.attribute_names(owner)}
        for source in map(_resolve, sources):
            found.update(getattr(source, "__all__", dir(source)))
        return sorted(found)

    module = ModuleType(owner)
    vars(module).update(__getattr__=get, __dir__=names)
    package = Proxy(owner, lambda: module)
    package.__path__ = []
    package.__spec__ = importlib.machinery.ModuleSpec(owner, None, is_package=True)
    return package
