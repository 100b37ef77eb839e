"""Advice on a `tf.train.Example` that does not parse, from the features that it does hold."""

from __future__ import annotations

import re

import tensorflow.compat.v2 as tf
from google.protobuf.message import DecodeError

PARSERS = {"ParseExample", "ParseSingleExample"}

_KEY = re.compile(r"Key: (.*?)(?:, Index: \d+)?\.  |Feature: (.*?) \(data type")
_DTYPES = {"bytes_list": tf.string, "float_list": tf.float32, "int64_list": tf.int64}
_MOST_KEYS = 30


def advice(op: tf.Operation, message: str, record: bytes) -> str:
    """How the record differs from what the parser asks for. Empty if nothing shows that.

    Args:
        op: An op of one of the kinds in `PARSERS`.
        message: TensorFlow's own message.
        record: The record that it failed on.
    """
    try:
        features = tf.train.Example.FromString(record).features.feature
    except DecodeError:
        return "The record is not a tf.train.Example."
    if not (match := _KEY.search(message)):
        return ""
    key = match[1] or match[2]
    if key not in features:
        keys = [*map(repr, sorted(features)[:_MOST_KEYS]), *["..."] * (len(features) > _MOST_KEYS)]
        return f"It has no {key!r}; its keys are {', '.join(keys) or 'none'}."
    kind = features[key].WhichOneof("kind")
    count = len(getattr(features[key], kind).value) if kind else 0
    dtype, shape = _wanted(op).get(key, (None, None))
    if kind and dtype != _DTYPES[kind]:
        return f"Its {key!r} holds {_DTYPES[kind].name} values: parse it as that type."
    if shape is None or shape.num_elements() in (None, count):
        return f"Its {key!r} has length {count}."
    return (
        f"Its {key!r} has length {count}, and the parser asks for {shape.num_elements()}. Correct "
        "the shape, or use VarLenFeature if the length varies."
    )


def _wanted(op: tf.Operation) -> dict[str, tuple[tf.DType, tf.TensorShape]]:
    """The type and shape of each dense feature, by its key."""
    shapes = list(map(tf.TensorShape, op.get_attr("dense_shapes")))
    if op.type == "ParseSingleExample":
        keys = op.get_attr("dense_keys")
    elif op.type == "ParseExampleV2":
        keys = tf.get_static_value(op.inputs[3])
    else:
        keys = map(tf.get_static_value, op.inputs[2 + op.get_attr("Nsparse") :][: len(shapes)])
    specs = zip(op.get_attr("Tdense"), shapes, strict=True)
    return dict(zip(map(tf.compat.as_str, keys), specs, strict=True))
