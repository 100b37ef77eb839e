"""Decodes only the part of a JPEG that a crop keeps."""

from __future__ import annotations

import dataclasses
import io
from typing import Any

import tensorflow.compat.v2 as tf
from PIL import Image

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops
from tf1compat._graph.fronts import PARTIAL_DECODE
from tf1compat._graph.function import MOST_OPS, Function
from tf1compat.data._positions import is_format1

# Colour is interpolated from neighbouring pixels, so those at the edge of a window come out
# differently. With this margin around the crop, its pixels are those of the whole picture.
_MARGIN = 4
# The tables before a JPEG's data usually fit into this.
_HEAD_BYTES = 1024
_OPTIONS = ("channels", "fancy_upscaling", "dct_method")
_RESHAPING_MASKS = ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
# A pattern for the bytes that follow each 0xFF. A window decode never reads the rest of the file,
# so it would miss a truncation or a stray marker. It also smooths the blocks of an unfinished
# progressive picture differently. A thumbnail's markers are held to the same rules, and bytes that
# only look like a marker can at worst cause a whole decode.
_ONE_WHOLE_SCAN = (
    r"\xd8(?:"  # The start of a JPEG. DecodeJpeg takes other formats too.
    r"[^\xda\xc2\xc3\xc5-\xc7\xc9-\xcb\xcd-\xcf]"  # No frame but a sequential Huffman one.
    r"|\xda[\x00\xd0-\xd7]*\xd9"  # A scan has only data and restarts before the end marker.
    r")*"
)


def fuse_jpeg_crop(pipeline: Plan) -> Plan:
    """Fuses each DecodeJpeg of which only the shape and one slice are used."""
    return plan.bottom_up(pipeline, _fuse)


def _fuse(stage: Plan) -> Plan:
    if not isinstance(stage, plan.Map) or "DecodeJpeg" not in stage.function.kinds:
        return stage
    function = stage.function
    if len(function.ops) > MOST_OPS:
        return stage
    depths = ops.nesting(function.ops)
    replacements: dict[str, tf.Tensor] = {}
    for op in function.ops:
        if op.type == "DecodeJpeg" and not depths[op]:
            with op.graph.as_default(), op.graph.name_scope(op.name + "/"):
                replacements |= _fused(op, function, depths)
    if not replacements:
        return stage
    return dataclasses.replace(stage, function=function.replacing(replacements))


def _fused(decode: tf.Operation, function: Function, depths: ops.Depths) -> dict[str, tf.Tensor]:
    """New tensors for the uses of a decoded picture; none if one needs all its pixels."""
    picture = decode.outputs[0]
    users = [op for op in picture.consumers() if op in depths]
    crops = [op for op in users if _is_crop(op)]
    measures = [op for op in users if op.type == "Shape"]
    if (
        len(crops) != 1
        or len(crops) + len(measures) != len(users)
        or any(depths[op] or op.inputs[0] is not picture for op in users)
        or any(tensor is picture for tensor in function.outputs)
        or any(decode in op.control_inputs for op in function.ops)
        or decode.control_inputs
        or decode.get_attr("ratio") != 1
        or decode.get_attr("try_recover_truncated")
        or decode.get_attr("channels") not in (0, 1, 3)
    ):
        return {}
    (crop,), contents = crops, decode.inputs[0]
    options = {name: decode.get_attr(name) for name in _OPTIONS}

    # Both decoders run, one of them on a single pixel. That costs less than a `cond`, which would
    # keep the whole function from running inline. Every further op slows a small crop down.
    is_complete = tf.identity(_has_one_whole_scan(contents), PARTIAL_DECODE)
    jpeg = tf.where(is_complete, contents, _one_pixel("JPEG"))
    other = tf.where(is_complete, _one_pixel("PNG"), contents)
    whole, header = (
        tf.raw_ops.DecodeJpeg(contents=other, **options),
        tf.image.extract_jpeg_shape(jpeg),
    )
    largest = [tf.int32.max, tf.int32.max, options["channels"] or 3]
    shape = tf.maximum(tf.minimum(header, largest), tf.shape(whole))

    begin, size = _begin_and_size(crop, shape)
    choice = tf.cast(is_complete, tf.int32)
    with tf.control_dependencies(crop.control_inputs):
        window, origin = _decode_window(jpeg, header, begin * choice, size, options)
    pixels = tf.ensure_shape(_pick(choice, [whole, window]), picture.shape)
    with crop.graph.name_scope(crop.name + "/"):
        cropped = tf.slice(pixels, begin - origin, size)
        if crop.type == "StridedSlice":
            cropped = tf.ensure_shape(cropped, crop.outputs[0].shape)
    shapes = {op.outputs[0].name: tf.cast(shape, op.outputs[0].dtype) for op in measures}
    return shapes | {crop.outputs[0].name: cropped}


def _is_crop(op: tf.Operation) -> bool:
    """Whether it is a `tf.slice`, or plain ranges with a bound on the height or the width."""
    if op.type != "StridedSlice" or is_format1():
        return op.type == "Slice"
    steps = tf.get_static_value(op.inputs[3])
    if steps is None or (steps != 1).any() or any(map(op.get_attr, _RESHAPING_MASKS)):
        return False
    return any(_given_bounds(op, "begin_mask")[:2] + _given_bounds(op, "end_mask")[:2])


def _given_bounds(crop: tf.Operation, mask: str) -> list[bool]:
    count = crop.inputs[3].shape[0]
    return [axis < count and not crop.get_attr(mask) >> axis & 1 for axis in range(3)]


def _begin_and_size(crop: tf.Operation, shape: tf.Tensor) -> list[tf.Tensor]:
    """The arguments of `tf.slice` for a crop of a picture with this shape."""
    if crop.type == "Slice":
        return [tf.cast(tensor, tf.int32) for tensor in crop.inputs[1:]]

    def within_picture(bounds: tf.Tensor, mask: str, default: Any) -> tf.Tensor:
        bounds = tf.pad(bounds, [[0, 3 - crop.inputs[3].shape[0]]])
        limits = tf.cast(shape, bounds.dtype)
        bounds = tf.where(bounds < 0, tf.maximum(bounds + limits, 0), tf.minimum(bounds, limits))
        return tf.where(_given_bounds(crop, mask), tf.cast(bounds, tf.int32), default)

    begin = within_picture(crop.inputs[1], "begin_mask", 0)
    return [begin, tf.nn.relu(within_picture(crop.inputs[2], "end_mask", shape) - begin)]


def _one_pixel(file_format: str) -> bytes:
    Image.new("L", (1, 1)).save(encoded := io.BytesIO(), file_format)
    return encoded.getvalue()


def _has_one_whole_scan(contents: tf.Tensor) -> tf.Tensor:
    """Whether a window of the file is sure to have the pixels and the errors of a whole decode."""
    after_ff = tf.raw_ops.StringSplit(
        input=tf.expand_dims(_without_plain_data(contents), 0), delimiter=b"\xff"
    ).values
    markers = tf.strings.reduce_join(tf.strings.substr(after_ff, 0, 1))
    # Regular expressions work on UTF-8 only.
    text = tf.strings.unicode_transcode(markers, "ISO-8859-1", "UTF-8")
    return tf.strings.regex_full_match(text, _ONE_WHOLE_SCAN)


def _without_plain_data(contents: tf.Tensor) -> tf.Tensor:
    """The file's head and end if no marker lies between them, which is quick to see; else all."""
    raw = tf.io.decode_raw(contents, tf.uint8)
    is_marker = tf.equal(raw[_HEAD_BYTES:-2], 0xFF) & tf.not_equal(raw[_HEAD_BYTES + 1 : -1], 0)
    head = tf.strings.substr(contents, 0, _HEAD_BYTES + 1)
    end = tf.strings.substr(contents, tf.nn.relu(tf.size(raw) - 2), 2)
    return tf.where(tf.reduce_any(is_marker), contents, tf.strings.join([head, end], "\0"))


def _decode_window(
    jpeg: tf.Tensor, shape: tf.Tensor, begin: tf.Tensor, size: tf.Tensor, options: dict[str, Any]
) -> tuple[tf.Tensor, tf.Tensor]:
    """The pixels of a slice and its margin, as far as the picture has them, and their origin."""
    known = tf.get_static_value(size)
    if known is None or min(known[:2]) < 0:
        size = tf.where(size < 0, shape, size)  # To the end.
    first = tf.nn.relu(begin - [_MARGIN, _MARGIN, 2**16])
    last = tf.minimum(begin + (size + _MARGIN), shape)
    window = tf.gather(tf.concat([first, last - first], 0), [0, 1, 3, 4])
    return tf.raw_ops.DecodeAndCropJpeg(contents=jpeg, crop_window=window, **options), first


def _pick(index: tf.Tensor, pictures: list[tf.Tensor]) -> tf.Tensor:
    """One of several pictures whose shapes differ."""
    options = {"element_shape": -1, "element_dtype": tf.uint8}
    held = tf.raw_ops.EmptyTensorList(max_num_elements=-1, **options)
    for picture in pictures:
        held = tf.raw_ops.TensorListPushBack(input_handle=held, tensor=picture)
    return tf.raw_ops.TensorListGetItem(input_handle=held, index=index, **options)
