"""Gives old code the TF1 API in a process that stays on TF2: for one block, or for good."""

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

_IS_LASTING = "__tf1compat_is_lasting__"
_V1 = "tensorflow.compat.v1"
# With these, code asks for TF1's behaviour. It has that in its graphs, and the process keeps TF2's.
_SWITCHES = frozenset({
    "disable_control_flow_v2", "disable_eager_execution", "disable_resource_variables",
    "disable_tensor_equality", "disable_v2_behavior", "disable_v2_tensorshape",
})  # fmt: skip
# What `tensorflow` means in each open scope, outermost first.
_views: list[ModuleType] = []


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

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        namespace = globals or {}
        if is_kept_on_tf1(namespace) or not is_old_code(namespace.get("__name__")):
            return stock_import(name, globals, locals, fromlist, level)
        return import_as_tf1(stock_import, name, globals, locals, fromlist, level, tf1)

    _rebind(tf2, tf1, function)
    builtins.__import__ = import_
    _views.append(tf1)
    try:
        with _legacy_layers(tf2.compat.v1):
            yield
    finally:
        builtins.__import__ = stock_import
        _views.remove(tf1)
        _rebind(tf1, tf2, function)
        if _views:  # The modules that this block has imported are still in the one around it.
            _rebind(tf2, _views[-1], None)


def declare_tf1(namespace: dict[str, Any], is_lasting: bool) -> None:
    """Declares a module to be TF1 code, and turns on the shims outside TensorFlow's API.

    Args:
        namespace: The module's globals.
        is_lasting: Whether `tensorflow` means TF1 there outside `tf1_scope` too. The module's later
            imports must then go through `import_as_tf1`.
    """
    namespace[_IS_LASTING] = is_lasting
    tf2: ModuleType = importlib.import_module("tensorflow")
    if not isinstance(tf2, Proxy):
        _start_shims()
        if is_lasting:
            namespace.update({name: _lasting_tf1() for name in namespace if namespace[name] is tf2})


def is_kept_on_tf1(namespace: dict[str, Any]) -> bool:
    """Whether a module has been declared TF1 code for good."""
    return namespace.get(_IS_LASTING, False)


def is_tf1(namespace: dict[str, Any]) -> bool:
    """Whether a module has been declared TF1 code, or the whole process is on TF1."""
    return _IS_LASTING in namespace or isinstance(sys.modules.get("tensorflow"), Proxy)


def is_old_code(module_name: str | None) -> bool:
    """Whether a module of this name may have been written for TF1."""
    return (module_name or "").partition(".")[0] not in callers.NOT_OLD_CODE


def import_as_tf1(
    stock_import: Callable[..., Any],
    name: str,
    globals: Any,
    locals: Any,
    fromlist: Any,
    level: int,
    tf1: ModuleType | None = None,
) -> Any:
    """Calls `stock_import`, and gives TF1's module in place of TF2's.

    `tf1` stands for `tensorflow` itself. By default, it is one that no scope takes back.
    """
    tf2: ModuleType = sys.modules["tensorflow"]
    if level or isinstance(tf2, Proxy):
        return stock_import(name, globals, locals, fromlist, level)
    found = _public_module(name)
    if found and all(part == "*" or hasattr(found, part) for part in fromlist or ()):
        return found if fromlist and name != "tensorflow" else tf1 or _lasting_tf1()
    try:
        module = stock_import(name, globals, locals, fromlist, level)
    except ImportError:
        if not (any(registry.enclosing(name)) or manifest.is_module(name)):
            raise
        importer.start()
        module = stock_import(name, globals, locals, fromlist, level)
    if name.startswith("tensorflow.contrib"):
        vars(tf2).pop("contrib", None)  # The import has put it there. Libraries take it for TF1.
    if module is tf2:
        return tf1 or _lasting_tf1()
    if any(registry.get(f"{name}.{part}") for part in fromlist or ()):
        importer.start()
    return module


def _public_module(name: str) -> ModuleType | None:
    """The module of TF1's API with this name, if attributes lead to it."""
    is_api = api_modules.is_public(name) or f"{name}.".startswith(f"{_V1}.")
    if not (is_api or name == "tensorflow.compat"):
        return None
    found: Any = _lasting_tf1()
    for part in name.split(".")[1:]:
        found = getattr(found, part, None)
    return found if isinstance(found, ModuleType) else None


@functools.cache
def _lasting_tf1() -> ModuleType:
    return _with_shims("tensorflow", importlib.import_module(_V1))


@functools.cache
def _start_shims() -> None:
    """Those of other libraries, and of `tf.flags`, which TF2 does not have."""
    importer.start()
    attributes.extend("tensorflow.flags", importlib.import_module(_V1).flags)
    for patch in registry.patches("tensorflow"):
        if patch.name.startswith("tensorflow.flags."):
            patch.apply()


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


def _rebind(old: ModuleType, new: ModuleType, function: Any) -> None:
    modules = [m for name, m in list(sys.modules.items()) if is_old_code(name)]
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
        if name == "__all__":
            return [name for name in dir(stock) if not name.startswith("_")]
        if full_name == _V1:
            return _lasting_tf1()
        if full_name == "tensorflow.compat.v2":
            return importlib.import_module(full_name)
        if owner == "tensorflow" and name in _SWITCHES:
            return lambda: None
        shim, value = registry.get(full_name), getattr(stock, name, None)
        if isinstance(shim, Wrap):
            return shim.wrap(value)
        if shim and (value is None or type(value) is Proxy or api_modules.is_keras_loader(value)):
            if not attributes.is_supplied(full_name):
                raise AttributeError(attributes.advice(full_name))
            importer.start()
            return attributes.use(full_name)
        if isinstance(value, ModuleType) and (name == "compat" or registry.children(full_name)):
            return _with_shims(full_name, value)
        return getattr(stock, name)

    view = ModuleType(owner)
    vars(view).update(__getattr__=get, __dir__=lambda: dir(stock))
    return view
