"""Walks all that a function can reach: its globals, its closure, and the objects in those."""

from __future__ import annotations

import argparse
import collections
import contextlib
import copy
import dis
import functools
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.installed import is_installed
from tf1compat.shims._core import scope

_ATOMS = frozenset({bool, bytes, float, int, str, type(None)})
_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_RECORDS = (SimpleNamespace, argparse.Namespace)
# The objects of these packages wrap ops: queues, readers, runners, variables, slim's decoders.
_WRAPPERS = ("tensorflow.python.", "tf_slim.", "tf1compat.shims.")
_LEAVES = (tf.Tensor, tf.Operation, tf.Graph, tf.compat.v1.Session)


class Walk:
    """Passes each tensor, op, graph and Session that it reaches to `replace`.

    Where that returns something else, the user's objects, classes and modules change in place
    until `undo` is called. Containers and TensorFlow's objects are copied instead. Of the names in
    a module, only those that the code spells are followed.

    Attributes:
        names: The global names and attributes that the user's code on the way spells.
    """

    def __init__(self, replace: Callable[[Any], Any] = lambda leaf: leaf) -> None:
        self._replace = replace
        self._seen: dict[int, tuple[Any, Any]] = {}  # The original keeps its id from being reused.
        self._pending: collections.deque[Any] = collections.deque()
        self._changes = contextlib.ExitStack()
        self.undo = self._changes.close
        self.names: set[str] = set()

    def visit(self, value: Any) -> Any:
        """The value, or a copy of it with the replacements."""
        result = self._value(value)
        while self._pending:
            self._change(self._pending.popleft())
        return result

    def _value(self, value: Any) -> Any:
        if type(value) in _ATOMS:
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, value
            self._seen[id(value)] = value, self._rebuilt(value)
        return self._seen[id(value)][1]

    def _rebuilt(self, value: Any) -> Any:
        kind = type(value)  # `isinstance` would make a lazy object load.
        if issubclass(kind, _LEAVES):
            return self._replace(value)
        if issubclass(kind, list | tuple):
            items = list(map(self._value, value))
            if _are_same(items, value):
                return value
            return getattr(kind, "_make", kind)(items)
        if issubclass(kind, dict):
            return self._with_items(value)
        if kind is MethodType:
            parts = value.__func__, value.__self__
            return value if (new := self._value(parts)) is parts else MethodType(*new)
        if kind is functools.partial:
            call = value.func, value.args, value.keywords
            return value if (new := self._value(call)) is call else kind(new[0], *new[1], **new[2])
        if kind in (staticmethod, classmethod, property):
            self._value(value.fget if kind is property else value.__func__)
        elif kind is FunctionType or issubclass(kind, type):
            if _is_users(value.__module__) or getattr(value, "__closure__", None):
                self._pending.append(value)
        elif kind in _RECORDS or _is_users(kind.__module__):
            self._pending.append(value)
        elif str(kind.__module__).startswith(_WRAPPERS) and not issubclass(kind, ModuleType):
            return self._with_attributes(value)
        return value

    def _with_items(self, items: dict[Any, Any]) -> dict[Any, Any]:
        changed = {k: new for k, v in list(items.items()) if (new := self._value(v)) is not v}
        if changed:
            items = copy.copy(items)
            items.update(changed)
        return items

    def _with_attributes(self, wrapper: Any) -> Any:
        attributes = _attributes(wrapper)
        if (changed := self._with_items(attributes)) is attributes:
            return wrapper
        clone = object.__new__(type(wrapper))
        vars(clone).update(changed)
        return clone

    def _change(self, owner: Any) -> None:
        if type(owner) is FunctionType:
            self._change_function(owner)
        elif issubclass(type(owner), type):
            self._value(owner.__bases__)
            for name in list(vars(owner)):
                self._set(functools.partial(setattr, owner, name), vars(owner)[name])
        else:
            self._value(type(owner))
            self._change_names(attributes := _attributes(owner), list(attributes))

    def _change_function(self, function: FunctionType) -> None:
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # The cell is empty.
                self._set(functools.partial(setattr, cell, "cell_contents"), cell.cell_contents)
        if _is_users(function.__globals__.get("__name__")):
            for name in ("__defaults__", "__kwdefaults__"):
                self._set(functools.partial(setattr, function, name), getattr(function, name))
            variables, names = _spelled(function.__code__)
            self.names |= names
            self._change_names(function.__globals__, sorted(variables))
            values = [*_cell_values(function), *map(function.__globals__.get, variables)]
            for module in _modules(values, names):
                self._change_names(vars(module), sorted(names))

    def _change_names(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        for name in filter(namespace.__contains__, names):
            self._set(functools.partial(namespace.__setitem__, name), namespace[name])

    def _set(self, store: Callable[[Any], None], old: Any) -> None:
        if (new := self._value(old)) is not old:
            store(new)
            self._changes.callback(store, old)


def _are_same(first: Iterable[Any], second: Iterable[Any]) -> bool:
    return all(a is b for a, b in zip(first, second, strict=True))


def _attributes(value: Any) -> dict[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}


@functools.lru_cache(maxsize=4096)
def _spelled(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that the code reads, and all the names and attributes that it spells."""
    reads = (step for step in dis.get_instructions(code) if step.opname in _GLOBAL_READS)
    inner = [_spelled(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return (
        frozenset(step.argval for step in reads).union(*(variables for variables, _ in inner)),
        frozenset(code.co_names).union(*(names for _, names in inner)),
    )


def _cell_values(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # The cell is empty.
            values.append(cell.cell_contents)
    return values


def _modules(values: list[Any], names: frozenset[str]) -> list[ModuleType]:
    """The user's modules among the values, and those that the names lead to from there."""
    found: list[ModuleType] = []
    for value in values:
        if type(value) is ModuleType and value not in found and _is_users(value.__name__):
            found.append(value)
            values += map(vars(value).get, names)
    return found


def _is_users(module_name: Any) -> bool:
    """Whether a module is the user's own, or a library that was imported as TF1 code."""
    module = sys.modules.get(str(module_name))
    if module is None:
        return isinstance(module_name, str)  # A script that was executed, and not imported.
    if type(module) is not ModuleType or module_name.partition(".")[0] == "tf1compat":
        return False
    if module_name == "__main__" or scope.is_kept_on_tf1(vars(module)):
        return True
    file = vars(module).get("__file__")
    return bool(file) and not _is_installed(file)


_is_installed = functools.cache(is_installed)
