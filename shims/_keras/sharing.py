"""One package name that means Keras 2 to old code, and the installed package to all other code."""

from __future__ import annotations

import functools
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any

from tf1compat.shims._core import Proxy, callers, record

from . import keras_2
from .keras_2 import Path

_MISSING: Any = object()


class SharedPackage(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Puts a proxy in `sys.modules` for each module of a package, now and at later imports.

    Args:
        name: The package, which must be in `sys.modules`.
        private: Its subpackages that stay as they are.
    """

    def __init__(self, name: str, private: Sequence[str] = ()) -> None:
        self._name, self._private = name, private
        self._real: dict[Path, ModuleType] = {}
        self._old: dict[Path, ModuleType] = {}

    def install(self) -> ModuleType:
        """Takes the package over for the life of the process, and returns its proxy."""
        for name, module in list(sys.modules.items()):
            if (path := self._path(name)) is not None:
                self._real[path] = module
                sys.modules[name] = self._proxy(path, module.__spec__)
        sys.meta_path.insert(0, self)
        return sys.modules[self._name]

    def wants_keras_2(self, package: str) -> bool:
        """Whether the user's code in the top-level `package` gets Keras 2."""
        return True

    def note_fallback(self, name: str) -> None:
        """Called when code that gets Keras 2 asks for a name that only the real package has."""

    def real(self, path: Path) -> ModuleType:
        """The installed module, which is loaded if need be. It is empty if there is none."""
        if path not in self._real:
            spec = self._find_real(path)
            if spec is None or spec.loader is None:
                return ModuleType(self._full_name(path))
            module = self._real[path] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del self._real[path]
                raise
            setattr(self.real(path[:-1]), path[-1], module)
        return self._real[path]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """A spec for a module that the asking code can have, in either version."""
        inner = self._path(name)
        if not inner or not isinstance(sys.modules.get(name.rpartition(".")[0]), Proxy):
            return None
        exists = self._find_real(inner) or self._gets_keras_2(inner, sys._getframe(1))
        return ModuleSpec(name, self, is_package=True) if exists else None

    def exec_module(self, module: ModuleType) -> None:
        """Replaces `module` by a proxy. An import returns what it finds in `sys.modules`."""
        path = self._path(module.__name__) or ()
        sys.modules[module.__name__] = self._proxy(path, self._find_real(path) or module.__spec__)
        if not self._gets_keras_2(path, sys._getframe(1)):
            self.real(path)

    def _path(self, name: str) -> Path | None:
        """What follows the package's name in `name`. None for a module that is not shared."""
        if not f"{name}.".startswith(f"{self._name}."):
            return None
        path = tuple(name.removeprefix(self._name).split(".")[1:])
        return None if path and path[0] in self._private else path

    def _full_name(self, path: Path) -> str:
        return ".".join([self._name, *path])

    def _find_real(self, path: Path) -> ModuleSpec | None:
        folders = getattr(self.real(path[:-1]), "__path__", [])
        return PathFinder.find_spec(self._full_name(path), folders)

    def _gets_keras_2(self, path: Path, frame: FrameType) -> bool:
        return (
            callers.is_users_code(frame)
            and self.wants_keras_2(callers.package(frame))
            and keras_2.is_module(path)
        )

    def _proxy(self, path: Path, spec: ModuleSpec | None) -> Proxy:
        def target() -> ModuleType:
            is_old = self._gets_keras_2(path, sys._getframe(1))
            return self._old_module(path) if is_old else self.real(path)

        proxy = Proxy(self._full_name(path), target)
        proxy.__spec__, proxy.__file__ = spec, spec.origin if spec else None
        proxy.__path__ = (spec and spec.submodule_search_locations) or []
        return proxy

    def _old_module(self, path: Path) -> ModuleType:
        if path not in self._old:
            module = ModuleType(self._full_name(path))
            vars(module).update(
                __getattr__=functools.partial(self._old_attribute, path),
                __dir__=functools.partial(keras_2.public_names, path),
                __path__=[],
            )
            self._old.setdefault(path, module)
        return self._old[path]

    def _old_attribute(self, path: Path, name: str) -> Any:
        if name == "__all__":
            return keras_2.public_names(path)
        if not name.startswith("__") or name in ("__version__", "__internal__"):
            if (value := keras_2.attribute(path, name, _MISSING)) is not _MISSING:
                record(self._name)
                return self._old_module(value.path) if type(value) is keras_2.Module else value
            if (value := getattr(self.real(path), name, _MISSING)) is not _MISSING:
                self.note_fallback(self._full_name((*path, name)))
                return value
        raise AttributeError(f"module {self._full_name(path)!r} has no attribute {name!r}")
