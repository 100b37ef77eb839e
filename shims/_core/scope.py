"""Gives old code the TF1 API for one `with` block, in a process that stays on TF2."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from tf1compat._tf import api_modules

from . import attributes, callers, importer, manifest, registry
from .kinds import Wrap
from .proxy import Proxy


@contextlib.contextmanager
def tf1_scope(function: Callable[..., Any] | None = None) -> Iterator[None]:
    """Makes `tensorflow` mean TF1 in the user's modules, for one `with` block.

    If the block needs a removed module, the shims outside TensorFlow's API stay on afterwards.

    Args:
        function: A function whose globals and closure also get TF1, wherever it was defined.
    """
    tf2: ModuleType = importlib.import_module("tensorflow")
    if isinstance(tf2, Proxy):  # The whole process is on TF1.
        yield
        return
    tf1, stock_import = _with_shims("tensorflow", tf2.compat.v1), builtins.__import__

    def import_(name: str, namespace: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not _is_old_code((namespace or {}).get("__name__")):
            return stock_import(name, namespace, *args, **kwargs)
        try:
            module = stock_import(name, namespace, *args, **kwargs)
        except ImportError:
            if not (any(registry.enclosing(name)) or manifest.is_module(name)):
                raise
            importer.start()
            module = stock_import(name, namespace, *args, **kwargs)
        wanted = args[1] if len(args) > 1 else kwargs.get("fromlist")
        if module is not tf2 and any(registry.get(f"{name}.{part}") for part in wanted or ()):
            importer.start()
        return tf1 if module is tf2 else module

    _rebind(tf2, tf1, function)
    builtins.__import__ = import_  # type: ignore[assignment]
    try:
        with _legacy_layers(tf2.compat.v1):
            yield
    finally:
        builtins.__import__ = stock_import
        _rebind(tf1, tf2, function)


@contextlib.contextmanager
def _legacy_layers(v1: ModuleType) -> Iterator[None]:
    """Fills the two modules that Keras 3 leaves empty, for code that imports `compat.v1` itself."""

    def load(name: str) -> Any:
        importer.start()
        return attributes.use(name)

    with contextlib.ExitStack() as stack:
        for owner, name in ((v1, "tensorflow.layers"), (v1.nn, "tensorflow.nn.rnn_cell")):
            part = name.rpartition(".")[2]
            if api_modules.is_keras_loader(loader := getattr(owner, part)):
                setattr(owner, part, Proxy(name, functools.partial(load, name)))
                stack.callback(setattr, owner, part, loader)
        yield


def _is_old_code(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] not in callers.NOT_OLD_CODE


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


def _with_shims(owner: str, stock: ModuleType) -> ModuleType:
    """A view of the v1 module `stock` that has its shims. `stock` itself stays as it is."""

    def get(name: str) -> Any:
        full_name = f"{owner}.{name}"
        shim, value = registry.get(full_name), getattr(stock, name, None)
        if isinstance(shim, Wrap):
            return shim.wrap(value)
        if shim and (value is None or type(value) is Proxy or api_modules.is_keras_loader(value)):
            if not attributes.is_supplied(full_name):
                raise AttributeError(attributes.advice(full_name))
            importer.start()
            return attributes.use(full_name)
        if isinstance(value, ModuleType) and registry.children(full_name):
            return _with_shims(full_name, value)
        return getattr(stock, name)

    view = ModuleType(owner)
    vars(view)["__getattr__"] = get
    return view
