"""Old generated files, and what TF1 test suites rely on."""

import types

import pytest
import tensorflow as tf
from google.protobuf import descriptor_pb2, text_format
from google.protobuf.internal import api_implementation


def test_protos_can_be_compared_with_text():
    case, node = tf.test.TestCase(), tf.NodeDef(name="a", input=["b"])
    case.assertProtoEquals("name: 'a' input: 'b'", node)
    with pytest.raises(AssertionError):
        case.assertProtoEquals("name: 'a' input: 'c'", node)


SCHEMA = """
name: "old/item.proto" package: "old" dependency: "tensorflow/core/framework/types.proto"
message_type {
  name: "Item"
  field { name: "ids" number: 1 label: LABEL_REPEATED type: TYPE_INT32 options { packed: true } }
  field { name: "part" number: 2 type: TYPE_MESSAGE type_name: "Part" oneof_index: 0 }
  field { name: "kind" number: 3 type: TYPE_ENUM type_name: ".tensorflow.DataType" }
  nested_type { name: "Part" field { name: "on" number: 1 type: TYPE_BOOL } }
  oneof_decl { name: "body" }
  extension_range { start: 100 end: 200 }
}
enum_type { name: "Phase" value { name: "TEST" number: 1 } }
extension { name: "tag" number: 100 type: TYPE_INT32 extendee: ".old.Item" }
"""
# One of each statement that protoc wrote from 2.6 to 3.18.
OLD_FILE = """
from google.protobuf import descriptor as d, descriptor_pb2, message, reflection, symbol_database

def field(name, is_extension=False):
    return d.FieldDescriptor(
        name=name, full_name="old." + name, index=0, number=1, type=5, cpp_type=1, label=1,
        has_default_value=False, default_value=0, message_type=None, enum_type=None,
        containing_type=None, is_extension=is_extension, extension_scope=None, options=None)

DESCRIPTOR = d.FileDescriptor(
    name="old/item.proto", package="old", syntax="proto2", serialized_pb=SERIALIZED)
_PHASE = d.EnumDescriptor(
    name="Phase", full_name="old.Phase", filename=None, file=DESCRIPTOR,
    values=[d.EnumValueDescriptor(name="TEST", index=0, number=1, options=None, type=None)])
tag = field("tag", is_extension=True)
_PART = d.Descriptor(name="Part", full_name="old.Item.Part", fields=[field("Item.Part.on")])
_ITEM = d.Descriptor(
    name="Item", full_name="old.Item", fields=[field("Item.ids")], nested_types=[_PART],
    oneofs=[d.OneofDescriptor(
        name="body", full_name="old.Item.body", index=0, containing_type=None, fields=[])])
_PART.containing_type = _ITEM
_ITEM.fields_by_name["part"].message_type = _PART
_ITEM.oneofs_by_name["body"].fields.append(_ITEM.fields_by_name["part"])
_ITEM.fields_by_name["part"].containing_oneof = _ITEM.oneofs_by_name["body"]
DESCRIPTOR.message_types_by_name["Item"] = _ITEM
DESCRIPTOR.enum_types_by_name["Phase"] = _PHASE
DESCRIPTOR.extensions_by_name["tag"] = tag
symbol_database.Default().RegisterFileDescriptor(DESCRIPTOR)
Part = reflection.GeneratedProtocolMessageType("Part", (message.Message,), {"DESCRIPTOR": _PART})
Item = reflection.GeneratedProtocolMessageType(
    "Item", (message.Message,), {"DESCRIPTOR": _ITEM, "Part": Part})
Item.RegisterExtension(tag)
_ITEM.fields_by_name["ids"].has_options = True
_ITEM.fields_by_name["ids"]._options = d._ParseOptions(descriptor_pb2.FieldOptions(), b"\\x10\\x01")
DESCRIPTOR._options = None
"""


@pytest.fixture(scope="module")
def old():
    schema = text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto())
    module = types.ModuleType("item_pb2")
    module.SERIALIZED = schema.SerializeToString()
    exec(OLD_FILE, vars(module))
    return module


def test_a_file_of_an_old_protoc_gives_messages_of_the_fast_implementation(old):
    item = text_format.Parse(
        "ids: [1, 2] part { on: true } kind: DT_INT32 [old.tag]: 7", old.Item()
    )
    assert api_implementation.Type() == "upb"
    assert item.SerializeToString() == b"\x0a\x02\x01\x02\x12\x02\x08\x01\x18\x03\xa0\x06\x07"
    assert (item.WhichOneof("body"), item.Extensions[old.tag]) == ("part", 7)
    assert item.part == old.Item.Part(on=True)


def test_descriptors_still_refuse_a_real_change(old):
    with pytest.raises(AttributeError):
        old._ITEM.fields_by_name["part"].message_type = old._ITEM
    with pytest.raises(TypeError, match="read-only"):
        old.DESCRIPTOR.message_types_by_name["Item"] = old._PART
    with pytest.raises(ValueError, match="does not extend"):
        old.Part.RegisterExtension(old.tag)


def test_a_class_made_later_takes_booleans_in_integer_and_enum_fields(old):
    item = old.Item(ids=[False], part={"on": True})
    item.kind = True
    assert (item.ids, item.part.on, item.kind) == ([0], True, 1)


def test_a_schema_may_be_a_string_of_python_2():
    from google.protobuf.descriptor import FileDescriptor, _ParseOptions

    schema = descriptor_pb2.FileDescriptorProto(
        name="text.proto", message_type=[{"name": "A" * 200}]
    )
    text = schema.SerializeToString().decode("latin1")
    file = FileDescriptor(name="text.proto", package="", serialized_pb=text)
    assert list(file.message_types_by_name) == ["A" * 200]
    assert _ParseOptions(descriptor_pb2.FieldOptions(), "\020\001").packed
