"""Advice on a row of the wrong shape, from the sizes in the error and the op that decoded it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable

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
_COMPONENT = re.compile(r"Shape of tensor (?P<name>\S+) \[|tuple component (?P<index>\d+)")
# After any other op, a size tells nothing about the bytes that were decoded.
_KEEP_SIZE = {
    *("Add", "Cast", "EnsureShape", "ExpandDims", "Identity", "Mul", "RealDiv", "Reshape", "Sub"),
    *("QueueDequeue", "QueueEnqueue", "Squeeze", "Transpose", *ops.SWITCHES),
}
_HIDE_CHANNELS = {"Concat", "Conv2D", "MatMul", "QueueDequeueMany", "QueueDequeueUpTo", "Reshape"}
_MEASURES = {"Rank", "Shape", "Size"}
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
    inputs = _inputs_at_fault(op, message)
    raw = _decoders(inputs, {"DecodeRaw"}, lambda kind: kind in _KEEP_SIZE)
    found = {_type_advice(decoder, has, wanted) for decoder in raw}
    hiding = _HIDE_CHANNELS if op.type == "Assert" else _HIDE_CHANNELS | _MEASURES
    pictures = _decoders(inputs, _IMAGE_DECODERS, lambda kind: kind not in hiding)
    if pictures and match.re.pattern != _SIZES:
        found |= {_channel_advice(decoder, has, wanted, is_guess=False) for decoder in pictures}
    elif len(has) == len(wanted) == 1:
        pictures = pictures or _decoders(inputs, _IMAGE_DECODERS, lambda kind: kind in _KEEP_SIZE)
        channels = _channels(has, wanted)
        found |= {_channel_advice(decoder, *channels, is_guess=True) for decoder in pictures}
    if found := found - {""}:
        return found.pop() if len(found) == 1 else ""
    if ops.kind(op) in ops.ENQUEUES and len(has) == len(wanted) > 0:
        return (
            "Resize or crop the rows to the queue's shape, or declare the size that varies as "
            "None and batch them with dynamic_pad=True."
        )
    return ""


def _shape(text: str) -> Shape:
    return [None if size == "?" else int(size) for size in re.findall(r"\d+|\?", text)]


def _inputs_at_fault(op: tf.Operation, message: str) -> list[tf.Operation]:
    """The ops that may have made the value of the wrong shape."""
    inputs = [tensor.op for tensor in op.inputs]
    if op.type == "Reshape":
        return inputs[:1]
    if ops.kind(op) not in ops.ENQUEUES or not (match := _COMPONENT.search(message)):
        return inputs
    if match["index"]:
        return [inputs[1 + int(match["index"])]]
    return [maker for maker in inputs if maker.name == match["name"]] or inputs


def _decoders(
    roots: list[tf.Operation], types: set[str], passes: Callable[[str], bool]
) -> list[tf.Operation]:
    """The nearest ops of these types, looking back only through the kinds of op that pass."""

    def before(step: tf.Operation) -> Iterable[tf.Operation]:
        return ops.suppliers(step) if step.type not in types and passes(ops.kind(step)) else ()

    return [step for step in ops.ancestors(roots, before) if step.type in types]


def _channels(has: Shape, wanted: Shape) -> tuple[Shape, Shape]:
    """The numbers of channels that would explain two total sizes. Four to one could be a resize."""
    for pair in (1, 3), (4, 3), (3, 1):
        if has[0] and wanted[0] and has[0] * pair[1] == wanted[0] * pair[0]:
            return [pair[0]], [pair[1]]
    return [], []


def _channel_advice(decoder: tf.Operation, has: Shape, wanted: Shape, is_guess: bool) -> str:
    if decoder.get_attr("channels") or not has or len(has) != len(wanted):
        return ""
    if has[-1] == wanted[-1] or has[-1] not in _KINDS_OF_PICTURE or wanted[-1] not in (1, 3, 4):
        return ""
    kind = _KINDS_OF_PICTURE[has[-1]]
    remedy = f"pass channels={wanted[-1]} where {location_of(decoder)} decodes it"
    if is_guess:
        return f"If the picture is {kind}, {remedy}; otherwise it has another size."
    return f"The picture is {kind}: {remedy}."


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
