"""Loads the `_pb2.py` files of protoc before 3.19 on upb, protobuf's fast implementation.

Such a file states its schema twice. It first hands over the serialized schema, from which upb
builds every descriptor. It then constructs each descriptor again and links them by assignment.
Here the constructors look up what upb has built, and an assignment that changes nothing is allowed.
"""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import builtin_types, record

NAME = "google.protobuf.descriptor.Descriptor"

_KINDS = ("", "Enum", "EnumValue", "Field", "File", "Method", "Oneof", "Service")
# A file sets these to what its serialized schema already says.
_OPTIONS = frozenset({"has_options", "_options", "_serialized_options"})
_MISSING = object()


def accept_old_files() -> None:
    """Lets upb run the statements of an old file. The pure Python implementation runs them."""
    from google.protobuf import descriptor, descriptor_pb2
    from google.protobuf.internal import api_implementation

    if api_implementation.Type() != "upb":
        return
    from google._upb import _message as upb

    # Each constructor calls this, which raises, and then looks its descriptor up.
    upb.Message._CheckCalledFromGeneratedFile = staticmethod(lambda: record(NAME))
    builtin_types.add_attribute(upb.Message, "RegisterExtension", classmethod(_check_extension))
    _accept_strings(descriptor)
    for kind in _KINDS:
        getattr(upb, f"{kind}Descriptor").__setattr__ = _set_attribute
    sample = descriptor_pb2.FileDescriptorSet.DESCRIPTOR
    type(sample.fields_by_name).__setitem__ = _set_item
    type(sample.fields).append = _append


def _accept_strings(descriptor: Any) -> None:
    """protoc 2.5 wrote serialized data as strings of Python 2, with a character for each byte."""
    new, parse = descriptor.FileDescriptor.__new__, descriptor._ParseOptions

    def as_bytes(data: Any) -> Any:
        return data.encode("latin1") if isinstance(data, str) else data

    def new_file(*args: Any, **kwargs: Any) -> Any:
        if "serialized_pb" in kwargs:
            kwargs["serialized_pb"] = as_bytes(kwargs["serialized_pb"])
        return new(*args, **kwargs)

    descriptor.FileDescriptor.__new__ = staticmethod(new_file)
    descriptor._ParseOptions = lambda message, string: parse(message, as_bytes(string))


def _set_attribute(descriptor: Any, name: str, value: Any) -> None:
    if name not in _OPTIONS and getattr(descriptor, name, _MISSING) is not value:
        object.__setattr__(descriptor, name, value)


def _set_item(descriptors: Any, name: str, descriptor: Any) -> None:
    if descriptors.get(name, _MISSING) is not descriptor:
        raise TypeError(f"cannot set {name!r}: descriptors are read-only")


def _append(descriptors: Any, descriptor: Any) -> None:
    if descriptor not in descriptors:
        raise TypeError(f"cannot append {descriptor!r}: descriptors are read-only")


def _check_extension(message: Any, extension: Any) -> None:
    """upb has registered the extension along with its file."""
    if extension.containing_type is not message.DESCRIPTOR:
        raise ValueError(f"{extension.full_name} does not extend {message.DESCRIPTOR.full_name}")
