"""What TF1 test suites rely on, and today's TensorFlow or protobuf has changed."""

from __future__ import annotations

from typing import Any

from . import _builtin_types, _usage


def name_local_job() -> None:
    """Lets `create_local_server` call its job "local" again, for `tf.device("/job:local")`."""
    import tensorflow.compat.v2 as tf

    def create_local_server(config: Any = None, start: bool = True) -> Any:
        """A cluster of one server, in this process."""
        _usage.record("tensorflow.train.Server.create_local_server")
        cluster = {"local": ["localhost:0"]}
        return tf.distribute.Server(cluster, protocol="grpc", config=config, start=start)

    tf.distribute.Server.create_local_server = staticmethod(create_local_server)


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

    _builtin_types.add_attribute(type(BoolValue.DESCRIPTOR.fields[0]), "label", property(label))
