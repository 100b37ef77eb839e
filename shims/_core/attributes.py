"""Gives modules their missing attributes, and makes the modules that are missing altogether."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.machinery
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from tf1compat._tf import api_modules

from . import callers, equivalents, manifest, old_names, registry, usage
from .advice import message as advice
from .equivalents import MISSING
from .kinds import Alias, Gone, Package, Wrap
from .proxy import Proxy

_extended: set[tuple[str, ModuleType]] = set()
# The old names of each module that has a fallback. One module may stand in for several.
_owners: dict[ModuleType, list[str]] = {}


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
    is_only_a_path = not (isinstance(shim, Alias) or (isinstance(shim, Package) and shim.sources))
    if not is_only_a_path and callers.is_users_code():
        usage.record(name)
    return value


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
        if isinstance(shim, Wrap) and hasattr(module, name):
            setattr(module, name, shim.wrap(getattr(module, name)))
        elif isinstance(shim, Alias) and api_modules.is_keras_loader(vars(module).get(name)):
            # Overwritten, not deleted: `delattr` on a v1 module crashes TensorFlow 2.16.
            setattr(module, name, Proxy(shim.name, functools.partial(use, shim.name)))
    add_fallback(owner, module)
    for child in registry.owners_under(owner):
        submodule = vars(module).get(child.rpartition(".")[2])
        if api_modules.is_api(child) and isinstance(submodule, ModuleType):
            extend(child, submodule)
        extend_on_import(child)
    for patch in registry.patches(owner):
        patch.apply()


def adopt(owner: str, module: ModuleType) -> None:
    """Gives a module that stands in for TensorFlow 1.15's `owner` the names that it lacks."""
    if isinstance(module, Proxy) or not manifest.is_module(owner) or api_modules.is_public(owner):
        return
    if add_fallback(owner, module):
        for name, child in list(vars(module).items()):
            if isinstance(child, ModuleType):
                adopt(f"{owner}.{name}", child)


def add_fallback(owner: str, module: ModuleType) -> bool:
    """Makes `module` serve the missing names under `owner`. False if it did so already."""
    owners = _owners.setdefault(module, [])
    if owner in owners:
        return False
    if not owners:
        namespace = api_modules.namespace(module)
        namespace["__getattr__"] = _fallback(module, owners, namespace.get("__getattr__"))
    owners.append(owner)
    return True


def _fallback(
    module: ModuleType, owners: Sequence[str], stock_fallback: Callable[[str], Any] | None
) -> Callable[[str], Any]:
    """A `__getattr__` for a real module. Python calls that only for absent names."""

    def fallback(name: str) -> Any:
        if name == "__all__" and callers.is_users_code():  # For `from owner import *`.
            names = [*api_modules.namespace(module), *old_names.exported(owners)]
            names += [name for owner in owners for name in registry.attribute_names(owner)]
            return [name for name in dict.fromkeys(names) if not name.startswith("_")]
        is_gone = False
        for full_name in (f"{owner}.{name}" for owner in owners):
            shim = registry.get(full_name)
            if shim is not None and callers.package() not in callers.SCIENCE_LIBRARIES:
                is_gone = is_gone or isinstance(shim, Gone)
                if not is_gone and _has_submodule(module, name):
                    return importlib.import_module(full_name)
                if isinstance(shim, Alias | Package):
                    return use(full_name)
        error = AttributeError(f"module {owners[0]!r} has no attribute {name!r}")
        if stock_fallback is not None and not is_gone:
            try:
                return stock_fallback(name)
            except AttributeError as stock_error:
                error = stock_error
        if (value := old_names.get(owners, name)) is not MISSING:
            return value
        if is_gone or old_names.had(owners[0], name):
            raise AttributeError(advice(f"{owners[0]}.{name}"))
        raise error

    return fallback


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
    value = equivalents.resolve(shim.target) if isinstance(shim.target, str) else shim.target
    if isinstance(value, ModuleType):
        adopt(name, value)
        if registry.children(name):
            extend(name, value)
    return value


def _make_package(owner: str, sources: Sequence[str]) -> ModuleType:
    """A module that has the entries under the name `owner`, and the attributes of `sources`."""

    def get(name: str) -> Any:
        if name == "__all__":
            public = [name for name in names() if not name.startswith("_")]
            return sorted({*public, *old_names.exported([owner])})
        if name.startswith("__"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        full_name = f"{owner}.{name}"
        if isinstance(registry.get(full_name), Alias):
            return use(full_name)
        for source in sources:
            if (value := equivalents.attribute(source, name)) is not MISSING:
                if isinstance(value, ModuleType) and (definition := manifest.lookup(full_name)):
                    adopt(definition.origin, value)
                return value
        if is_supplied(full_name):
            return use(full_name)
        if (value := old_names.get([owner], name)) is not MISSING:
            return value
        raise AttributeError(advice(full_name))

    def names() -> list[str]:
        found = {*vars(module), *registry.attribute_names(owner)}
        for source in sources:
            exported = equivalents.attribute(source, "__all__")
            found.update(dir(equivalents.resolve(source)) if exported is MISSING else exported)
        return sorted(found)

    def fill() -> None:
        old = (name for name in manifest.exported(owner) if equivalents.find(f"{owner}.{name}"))
        for name in {*names(), *old} - {*vars(module)}:
            if not name.startswith("_"):
                with contextlib.suppress(AttributeError, ImportError):
                    setattr(module, name, get(name))

    class LazyPackage(Proxy):
        @property
        def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
            if _is_script_reading_a_dictionary():
                fill()
            return vars(module)

    module = ModuleType(owner)
    vars(module).update(__getattr__=get, __dir__=names)
    package = LazyPackage(owner, lambda: module)
    package.__path__ = []
    package.__spec__ = importlib.machinery.ModuleSpec(owner, None, is_package=True)
    return package


def _is_script_reading_a_dictionary() -> bool:
    """Whether the asking code spells a lookup such as `tf.contrib.rnn.__dict__[cell_name]`."""
    frame = callers.asker()
    is_script = callers.is_users_code() and callers.package() not in sys.stdlib_module_names
    return bool(is_script and frame and {"__dict__", "vars"} & {*frame.f_code.co_names})
