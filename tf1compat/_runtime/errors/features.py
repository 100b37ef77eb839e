"""Advice on a `tf.train.Example` that does not parse, from the features that it does hold."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection

import tensorflow.compat.v2 as tf
from google.protobuf.message import DecodeError

from tf1compat._graph import ops

PARSERS = {"ParseExample", "ParseSingleExample", "ParseSequenceExample"}

_KEY = re.compile(r"Key: (.*?)(?:, Index: \d+)?\.  |Feature: (.*?) \(data type")
_SEQUENCE_KEY = re.compile(r"for feature (.*?): expected|Feature list '(.*?)' is required")
_DTYPES = {"bytes_list": tf.string, "float_list": tf.float32, "int64_list": tf.int64}
_MOST_KEYS = 30


def advice(op: tf.Operation, message: str, record: bytes) -> str:
    """How the record differs from what the parser asks for. Empty if nothing shows that.

    Args:
        op: An op of one of the kinds in `PARSERS`.
        message: TensorFlow's own message.
        record: The record that it failed on.
    """
    if ops.kind(op) == "ParseSequenceExample":
        return _sequence_advice(message, record)
    try:
        features = tf.train.Example.FromString(record).features.feature
    except DecodeError:
        return "The record is not a tf.train.Example."
    if not (match := _KEY.search(message)):
        return ""
    key = match[1] or match[2]
    if key not in features:
        if key in _as_sequence(record).feature_lists.feature_list:
            return f"It is a SequenceExample: read {key!r} with parse_single_sequence_example."
        return f"It has no {key!r}; its keys are {_nearest(key, features)}."
    kind = features[key].WhichOneof("kind")
    count = len(getattr(features[key], kind).value) if kind else 0
    dtype, shape = _wanted(op).get(key, (None, None))
    wants_numbers = shape is not None and shape.num_elements() != 1 and dtype != tf.string
    if kind == "bytes_list" and count == 1 and wants_numbers:
        return (
            f"Its {key!r} is one string, of {len(features[key].bytes_list.value[0])} bytes: parse "
            "it as FixedLenFeature([], tf.string), and then decode that."
        )
    if kind and dtype != _DTYPES[kind]:
        return f"Its {key!r} holds {_DTYPES[kind].name} values: parse it as that type."
    if shape is None or shape.num_elements() in (None, count):
        return f"Its {key!r} has length {count}."
    return (
        f"Its {key!r} has length {count}, and the parser asks for {shape.num_elements()}. Correct "
        "the shape, or use VarLenFeature if the length varies."
    )


def _sequence_advice(message: str, record: bytes) -> str:
    if not (match := _SEQUENCE_KEY.search(message)):
        return ""
    key, example = match[1] or match[2], _as_sequence(record)
    context, lists = example.context.feature, example.feature_lists.feature_list
    if key in (context if match[1] else lists):
        return ""
    return (
        f"Its context has the keys {_nearest(key, context)}, and its feature lists "
        f"{_nearest(key, lists)}."
    )


def _as_sequence(record: bytes) -> tf.train.SequenceExample:
    try:
        return tf.train.SequenceExample.FromString(record)
    except DecodeError:
        return tf.train.SequenceExample()


def _nearest(key: str, keys: Collection[str]) -> str:
    """The keys as text. Of many, those that are most like `key`."""
    nearest = sorted(difflib.get_close_matches(key, list(keys), _MOST_KEYS, cutoff=0))
    return ", ".join([*map(repr, nearest), *["..."] * (len(keys) > _MOST_KEYS)]) or "none"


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
