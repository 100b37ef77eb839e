"""Lends the TF1 API to old code in a process that stays on TF2."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from . import _callers, _facade, _importer, _install, _internals, _lazy, _tables
from ._kinds import Patch, Wrap

_NOT_OLD_CODE = _callers.TF2_LIBRARIES | {"tf1compat", "tf_slim"}


class _OldApi(ModuleType):
    """A module of `tf.compat.v1` with its shims, which leaves the module itself as it is."""

    def __init__(self, name: str, stock: ModuleType) -> None:
        super().__init__(name)
        self._stock = stock

    def __getattr__(self, name: str) -> Any:
        full_name = f"{self.__name__}.{name}"
        shim, value = _tables.by_name().get(full_name), getattr(self._stock, name, None)
        if isinstance(shim, Wrap):
            return _lazy.resolve(shim.target)(value)
        if shim and (value is None or _internals.is_keras_loader(value)):
            if not _lazy.is_supplied(full_name):
                raise AttributeError(_lazy.advice(full_name))
            _add_missing_names()
            return _lazy.use(full_name)
        if isinstance(value, ModuleType) and full_name in _tables.owners():
            return _OldApi(full_name, value)
        return getattr(self._stock, name)


@contextlib.contextmanager
def lend_tf1(function: Callable[..., Any] | None = None) -> Iterator[None]:
    """Makes `tensorflow` mean TF1 in the user's modules and in `function`, for one `with` block."""
    tf2: ModuleType = importlib.import_module("tensorflow")
    if isinstance(tf2, _facade.Facade):
        yield
        return
    tf1, stock_import = _OldApi("tensorflow", tf2.compat.v1), builtins.__import__

    def import_(name: str, importer: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not _is_old_code((importer or {}).get("__name__")):
            return stock_import(name, importer, *args, **kwargs)
        try:
            module = stock_import(name, importer, *args, **kwargs)
        except ImportError:
            if not _tables.enclosing(name):
                raise
            _add_missing_names()
            module = stock_import(name, importer, *args, **kwargs)
        wanted = args[1] if len(args) > 1 else kwargs.get("fromlist")
        if module is not tf2 and any(
            f"{name}.{part}" in _tables.by_name() for part in wanted or ()
        ):
            _add_missing_names()
        return tf1 if module is tf2 else module

    _rebind(tf2, tf1, function)
    builtins.__import__ = import_  # type: ignore[assignment]
    try:
        yield
    finally:
        builtins.__import__ = stock_import
        _rebind(tf1, tf2, function)


def _is_old_code(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] not in _NOT_OLD_CODE


def _rebind(old: ModuleType, new: ModuleType, function: Any) -> None:
    modules = [m for name, m in list(sys.modules.items()) if _is_old_code(name)]
    namespaces = [vars(module) for module in modules if type(module) is ModuleType]
    while isinstance(function, functools.partial) or hasattr(function, "__func__"):
        function = getattr(function, "__func__", None) or function.func
    if isinstance(function, FunctionType):
        namespaces.append(function.__globals__)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                if cell.cell_contents is old:
                    cell.cell_contents = new
    for namespace in namespaces:
        for name in [name for name, value in list(namespace.items()) if value is old]:
            namespace[name] = new


@functools.cache
def _add_missing_names() -> None:
    """Arms the shims outside TensorFlow's public API. They stay, but replace no existing name."""
    from wrapt import register_post_import_hook

    sys.meta_path.insert(0, _importer.Finder())
    for owner in sorted(_tables.owners()):
        if not _importer.is_api(owner):
            register_post_import_hook(functools.partial(_lazy.arm, owner), owner)
    for shim in _tables.by_name().values():
        if isinstance(shim, Patch) and not _importer.is_api(shim.name):
            register_post_import_hook(functools.partial(_install._apply, shim), shim.after)
