"""Advice on a row of the wrong shape, from the sizes in the error and the op that decoded it."""

from __future__ import annotations

import math
import re

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops

_IMAGE_DECODERS = {"DecodeBmp", "DecodeImage", "DecodeJpeg", "DecodePng"}
_SHAPE = r"\[([\d?, ]*)\]"
# Each pattern finds the shape that a row has, and the shape that it should have.
_SHAPES = (
    rf"(?P<has>{_SHAPE}) is not compatible with expected shape (?P<wanted>{_SHAPE})",
    rf"[Ee]xpected (?P<wanted>{_SHAPE}), got (?P<has>{_SHAPE})",
    rf"Need value.shape >= size, got \] ?(?P<has>{_SHAPE}) ?(?P<wanted>{_SHAPE})",
    r"must have (?P<wanted>\d+) channels but instead has (?P<has>\d+)",
    r"split_dim \d+ \(size = (?P<has>\d+)\) and num_split (?P<wanted>\d+)",
)
_SIZES = r"tensor with (?P<has>\d+) values, but the requested shape has (?P<wanted>\d+)"
_KINDS_OF_PICTURE = {1: "grey", 2: "grey with an alpha channel", 3: "in colour", 4: "RGBA"}
_TYPES_BY_SIZE = {1: "uint8", 2: "int16 or float16", 4: "float32 or int32", 8: "float64 or int64"}

Shape = list[int | None]


def advice(op: tf.Operation, message: str) -> str:
    """The likely cause of an error about shapes. Empty if nothing shows one.

    Args:
        op: The op that failed.
        message: TensorFlow's own message.
    """
    match = next(filter(None, (re.search(p, message) for p in (*_SHAPES, _SIZES))), None)
    if not match:
        return ""
    has, wanted = _shape(match["has"]), _shape(match["wanted"])
    channels = _channels(has, wanted) if match.re.pattern == _SIZES else (has, wanted)
    for decoder in _decoders(op):
        if decoder.type == "DecodeRaw":
            found = _type_advice(decoder, has, wanted)
        else:
            found = _channel_advice(decoder, *channels)
        if found:
            return found
    if ops.kind(op) in ops.ENQUEUES and len(has) == len(wanted) > 0:
        return "Resize or crop the rows to the queue's shape, or batch them with dynamic_pad=True."
    return ""


def _shape(text: str) -> Shape:
    return [None if size == "?" else int(size) for size in re.findall(r"\d+|\?", text)]


def _decoders(op: tf.Operation) -> list[tf.Operation]:
    """The nearest ops before `op` that turn bytes into pixels or numbers, across queues too."""
    kinds = {"DecodeRaw", *_IMAGE_DECODERS}
    before = ops.ancestors([op], lambda step: () if step.type in kinds else ops.suppliers(step))
    return [step for step in before if step.type in kinds]


def _channels(has: Shape, wanted: Shape) -> tuple[Shape, Shape]:
    """The numbers of channels that would explain two total sizes. Four to one could be a resize."""
    for pair in (1, 3), (4, 3), (3, 1):
        if has[0] and wanted[0] and has[0] * pair[1] == wanted[0] * pair[0]:
            return [pair[0]], [pair[1]]
    return [], []


def _channel_advice(decoder: tf.Operation, has: Shape, wanted: Shape) -> str:
    if decoder.get_attr("channels") or not has or len(has) != len(wanted):
        return ""
    if has[-1] == wanted[-1] or has[-1] not in _KINDS_OF_PICTURE or wanted[-1] not in (1, 3, 4):
        return ""
    return (
        f"The picture is {_KINDS_OF_PICTURE[has[-1]]}: pass channels={wanted[-1]} where "
        f"{location_of(decoder)} decodes it."
    )


def _type_advice(decoder: tf.Operation, has: Shape, wanted: Shape) -> str:
    if None in has or None in wanted:
        return ""
    values, wanted_values = (math.prod(filter(None, shape)) for shape in (has, wanted))
    dtype = decoder.outputs[0].dtype
    size, rest = divmod(values * dtype.size, wanted_values)
    if rest or size == dtype.size or size not in _TYPES_BY_SIZE or 0 in (*has, *wanted):
        return ""
    return (
        f"{location_of(decoder)} decodes the bytes as {dtype.name}, but there are {size} for each "
        f"wanted value. They may have been written as {_TYPES_BY_SIZE[size]}."
    )
