"""Lets integer and enum fields take booleans, as they did before protobuf 7.

A call goes to protobuf first. Only if that refuses it, and it holds a boolean, is it made again
with 0 and 1. That step in Python would slow down the building of graphs, so of the libraries' own
messages only those that scripts fill in take it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tf1compat.shims._core import callers, record

NAME = "google.protobuf.message.Message"

_LIBRARIES = callers.TF2_LIBRARIES | {"google", "tsl", "xla"}
_FILLED_BY_SCRIPTS = frozenset({
    "ConfigProto", "GPUOptions", "GraphOptions", "Int64List", "OptimizerOptions", "RewriterConfig",
    "RunOptions",
})  # fmt: skip


def accept_as_integers() -> None:
    """Changes upb's messages, present and future, and its repeated fields and maps."""
    from google.protobuf import message
    from google.protobuf.internal import api_implementation

    if api_implementation.Type() != "upb":
        return
    from google._upb import _message as upb

    repeated = upb.RepeatedScalarContainer
    repeated.append = _appending(repeated.append)
    for cls, name in (repeated, "insert"), (_map_class(), "__setitem__"):
        setattr(cls, name, _retrying(getattr(cls, name)))
    for name in "extend", "__setitem__":
        setattr(repeated, name, _listing_values(_retrying(getattr(repeated, name))))
    composite = upb.RepeatedCompositeContainer
    composite.add = _taking_fields(composite.add)
    initialize = _taking_fields(upb.Message.__init__, undo=upb.Message.Clear)
    set_field = _retrying(upb.Message.__setattr__)

    def change(cls: Any) -> None:
        is_users = str(cls.__module__).partition(".")[0] not in _LIBRARIES
        if issubclass(cls, upb.Message) and (is_users or cls.__name__ in _FILLED_BY_SCRIPTS):
            cls.__init__, cls.__setattr__ = initialize, set_field

    for cls in upb.Message.__subclasses__():
        change(cls)
    message.Message.__init_subclass__ = classmethod(change)


def _map_class() -> type:
    """The class of a map of numbers, which upb does not name."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    entry = {
        "name": "MapEntry",
        "options": {"map_entry": True},
        "field": [
            {"name": "key", "number": 1, "type": "TYPE_INT32"},
            {"name": "value", "number": 2, "type": "TYPE_INT32"},
        ],
    }
    field = {"name": "map", "number": 1, "label": "LABEL_REPEATED", "type_name": "MapEntry"}
    sample = {"name": "Sample", "nested_type": [entry], "field": [field]}
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorProto(name="sample.proto", message_type=[sample]))
    return type(message_factory.GetMessageClass(pool.FindMessageTypeByName("Sample"))().map)


def _retrying(stock: Callable[..., Any]) -> Callable[..., Any]:
    """A method whose last argument is the value to store."""

    @functools.wraps(stock)
    def method(*args: Any) -> Any:
        try:
            return stock(*args)
        except TypeError:
            if not _has_boolean(args[-1]):
                raise
        return stock(*args[:-1], _as_integers(args[-1]))

    return method


def _appending(stock: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    """`_retrying` for `append`. Scripts call that for each token, and `*args` is slow."""

    @functools.wraps(stock)
    def append(self: Any, value: Any) -> None:
        try:
            return stock(self, value)
        except TypeError:
            if not _has_boolean(value):
                raise
        return stock(self, _as_integers(value))

    return append


def _listing_values(method: Callable[..., Any]) -> Callable[..., Any]:
    """`method`, with an iterator turned into a list, since a second attempt reads it again."""

    @functools.wraps(method)
    def listing(*args: Any) -> Any:
        if type(args[-1]) is not list and hasattr(args[-1], "__next__"):
            return method(*args[:-1], list(args[-1]))
        return method(*args)

    return listing


def _taking_fields(
    stock: Callable[..., Any], undo: Callable[[Any], None] | None = None
) -> Callable[..., Any]:
    """A method whose keywords are fields. `undo` removes what a failed attempt has stored."""

    @functools.wraps(stock)
    def method(self: Any, /, **fields: Any) -> Any:
        if not fields:
            return stock(self)
        for name in fields:
            if type(value := fields[name]) is not list and hasattr(value, "__next__"):
                fields[name] = list(value)
        try:
            return stock(self, **fields)
        except TypeError:
            if not _has_boolean(fields):
                raise
        if undo:
            undo(self)
        return stock(self, **_as_integers(fields))

    return method


def _has_boolean(value: Any) -> bool:
    value = _plain(value)
    if isinstance(value, Mapping):
        return any(map(_has_boolean, value.values()))
    return any(map(_has_boolean, value)) if isinstance(value, list) else isinstance(value, bool)


def _as_integers(value: Any) -> Any:
    """`value` with 0 and 1 for its booleans. Fields of type bool take those too."""
    value = _plain(value)
    if isinstance(value, Mapping):
        return {key: _as_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_integers(item) for item in value]
    if isinstance(value, bool):
        record(NAME)
        return int(value)
    return value


def _plain(value: Any) -> Any:
    """NumPy's values as Python's, and any sequence or set of values as a list."""
    if hasattr(value, "tolist"):
        return value.tolist()
    is_one_value = isinstance(value, str | bytes | Mapping) or hasattr(value, "DESCRIPTOR")
    return list(value) if isinstance(value, Iterable) and not is_one_value else value
