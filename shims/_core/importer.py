"""Makes `import a.b.c` work wherever the shims make `a.b.c` work as an attribute."""

from __future__ import annotations

import functools
import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

from tf1compat._tf import api_modules

from . import attributes, callers, manifest, old_names, registry
from .kinds import Gone, Package
from .proxy import Proxy

_V1_NAMES = ("tensorflow.compat.v1", "tf1compat.v1")
# TensorFlow still has these packages, and any of their modules may have lost names.
_IMPLEMENTATION = ("tensorflow.python.", "tensorflow.tools.")


class Importer(importlib.abc.MetaPathFinder):
    """Serves old module paths. It must come first, or an aliased package would load twice."""

    # Set by `serve_tensorflow`.
    tf1: ModuleType
    tf2: ModuleType
    # False while TensorFlow may still be importing itself, which the shims must not disturb.
    has_tensorflow = False

    def __init__(self) -> None:
        # The module names that this importer has served, and those among them that are API proxies.
        self._aliases = set(_V1_NAMES)
        self._api_names: set[str] = set()

    def serve_tensorflow(self, tf1: ModuleType, tf2: ModuleType) -> None:
        """Makes `import tensorflow` give `tf1` to old code, and `tf2` to libraries made for it."""
        self.tf1, self.tf2 = tf1, tf2
        for name in list(filter(api_modules.is_api, sys.modules)):
            del sys.modules[name]
        proxy = sys.modules["tensorflow"] = self._api_proxy("tensorflow")
        proxy.__spec__ = tf2.__spec__

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if _is_tensorflows(name) and not self.has_tensorflow:
            return None
        with old_names.turned_off():
            module = self._find_module(name, path)
        if module is None:
            return self._implementation_spec(name, path)
        self._aliases.add(name)
        return ModuleSpec(name, _AliasLoader(module), is_package=True)

    def _find_module(self, name: str, path: Sequence[str] | None) -> ModuleType | None:
        parent_name, _, child = name.rpartition(".")
        parent = sys.modules.get(parent_name)
        if parent is not None and parent_name in self._api_names and api_modules.is_api(name):
            return self._child_of_api(parent, name)
        if parent is not None and parent_name in self._aliases:
            return _child_of_alias(parent, name)
        is_known = registry.is_known(name) or old_names.is_module(name)
        if not is_known or self._real_spec(name, path):
            return None
        if parent is not None and child in vars(parent):
            return None
        # A library that asks whether SciPy is installed must get the real answer.
        if parent is None and not callers.is_users_code():
            return None
        return _shimmed_module(name)

    def _real_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        return next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)

    def _implementation_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        spec = self._real_spec(name, path) if name.startswith(_IMPLEMENTATION) else None
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _FallbackLoader(name, spec.loader.path)
        return spec

    def _child_of_api(self, parent: ModuleType, name: str) -> ModuleType | None:
        exists_in_tf2 = name.split(".")[1] in vars(self.tf2)
        if not exists_in_tf2 and attributes.is_supplied(name) and (module := _shimmed_module(name)):
            return module
        if isinstance(module := getattr(parent, name.rpartition(".")[2], None), ModuleType):
            if callers.is_users_code() and not isinstance(module, Proxy):
                attributes.add_fallback(name, module)
            return self._api_proxy(name)
        return _shimmed_module(name)

    def _api_proxy(self, name: str) -> Proxy:
        """A module that is TF1 or TF2 by its caller, since `sys.modules` has one slot for both."""
        tf1, tf2, path = self.tf1, self.tf2, name.split(".")[1:]

        def target() -> ModuleType:
            root = tf2 if callers.package() in callers.TF2_LIBRARIES else tf1
            return functools.reduce(getattr, path, root)

        proxy = Proxy(name, target)
        proxy.__doc__, proxy.__file__, proxy.__path__ = tf2.__doc__, tf2.__file__, tf2.__path__
        self._api_names.add(name)
        return proxy


IMPORTER = Importer()


@functools.cache
def start_libraries() -> None:
    """Turns on the shims of all but TensorFlow, which need not have been imported yet."""
    sys.meta_path.insert(0, IMPORTER)
    for owner in sorted(registry.files()):
        if not _is_tensorflows(owner):
            attributes.extend_on_import(owner)


@functools.cache
def start() -> None:
    """Turns on the shims outside TensorFlow's API, for the life of the process."""
    start_libraries()
    IMPORTER.has_tensorflow = True
    api_modules.exempt_from_autograph(registry.PACKAGE)
    for owner in filter(_is_tensorflows, sorted(registry.files())):
        attributes.extend_on_import(owner)
    for name, module in list(sys.modules.items()):
        if f"{name}.".startswith(_IMPLEMENTATION) and type(module) is ModuleType:
            attributes.add_fallback(name, module)


def _is_tensorflows(name: str) -> bool:
    return name.partition(".")[0] == "tensorflow"


class _FallbackLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        attributes.add_fallback(self.name, module)


class _AliasLoader(importlib.abc.Loader):
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def exec_module(self, module: ModuleType) -> None:
        # An import returns what it finds in this slot, so the real module keeps its own name.
        sys.modules[module.__name__] = self._module


def _child_of_alias(parent: ModuleType, name: str) -> ModuleType | None:
    for prefix in _V1_NAMES:
        if name.startswith(f"{prefix}."):
            name = "tensorflow" + name.removeprefix(prefix)
    child = name.rpartition(".")[2]
    if attributes.is_supplied(name) and isinstance(module := attributes.use(name), ModuleType):
        return module
    if isinstance(module := getattr(parent, child, None), ModuleType):
        # The parent's stand-in may have imported a plain module that is named like a subpackage.
        if hasattr(module, "__path__") or not manifest.is_package(name):
            return _adopted(name, module)
        return attributes.use(name)
    real_name = f"{parent.__name__}.{child}"
    if real_name != name and parent.__path__ and _is_real(real_name):
        try:
            return _adopted(name, importlib.import_module(real_name))
        except ImportError:  # Parts of tensorflow-estimator need modules that are gone.
            if not old_names.is_module(name):
                raise
    if old_names.is_module(name):
        return attributes.use(name)
    if module is None and any(isinstance(s, Gone | Package) for s in registry.enclosing(name)):
        raise ModuleNotFoundError(attributes.advice(name))
    return None


def _adopted(name: str, module: ModuleType) -> ModuleType:
    attributes.adopt(name, module)
    return module


def _is_real(name: str) -> bool:
    is_served_here = api_modules.is_api(name) or name.startswith(_V1_NAMES)
    return not is_served_here and importlib.util.find_spec(name) is not None


def _shimmed_module(name: str) -> ModuleType | None:
    is_supplied = attributes.is_supplied(name) or old_names.is_module(name)
    if not is_supplied and isinstance(registry.get(name), Gone):
        # With `name=`, `from a import b` would replace this error with one of its own.
        raise ModuleNotFoundError(attributes.advice(name))
    if is_supplied and isinstance(module := attributes.use(name), ModuleType):
        return module
    return None
