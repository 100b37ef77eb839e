"""What old code relies on, and protobuf has dropped."""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import Patch, builtin_types

from . import _booleans, _generated


def add_field_label() -> None:
    """Gives protobuf's fields their `label` back, which TensorFlow's `assertProtoEquals` reads."""
    from google.protobuf.descriptor import FieldDescriptor
    from google.protobuf.wrappers_pb2 import BoolValue

    def label(field: Any) -> int:
        if field.is_repeated:
            return FieldDescriptor.LABEL_REPEATED
        return (
            FieldDescriptor.LABEL_REQUIRED if field.is_required else FieldDescriptor.LABEL_OPTIONAL
        )

    builtin_types.add_attribute(type(BoolValue.DESCRIPTOR.fields[0]), "label", property(label))


SHIMS = [
    Patch(_generated.NAME, _generated.accept_old_files, "the file made again by today's protoc"),
    Patch(_booleans.NAME, _booleans.accept_as_integers, "int(flag) in an integer field"),
    Patch(
        "google.protobuf.descriptor.FieldDescriptor", add_field_label, "FieldDescriptor.is_repeated"
    ),
]
