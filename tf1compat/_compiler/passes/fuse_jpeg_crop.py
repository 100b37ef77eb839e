"""Decodes only the part of a JPEG that a crop keeps."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._compiler import plan
from tf1compat._compiler.plan import Plan
from tf1compat._graph import ops
from tf1compat._graph.function import MOST_OPS, Function
from tf1compat._tf.datasets import functional_cond

# Colour is interpolated from neighbouring pixels, so those at the edge of a window come out
# differently. With this margin around the crop, its pixels are those of the whole picture.
_MARGIN = 4
# The tables before a JPEG's data usually fit into this.
_HEAD_BYTES = 1024
_OPTIONS = ("channels", "fancy_upscaling", "dct_method")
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
    crops = [op for op in users if op.type == "Slice"]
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

    def header_only() -> tuple[tf.Tensor, tf.Tensor]:
        height, width, components = tf.unstack(tf.image.extract_jpeg_shape(contents))
        channels = options["channels"] or tf.minimum(components, 3)
        return tf.stack([height, width, channels]), tf.zeros([0, 0, 0], tf.uint8)

    def whole() -> tuple[tf.Tensor, tf.Tensor]:
        pixels = tf.raw_ops.DecodeJpeg(contents=contents, **options)
        return tf.shape(pixels), pixels

    is_complete = _has_one_whole_scan(contents)
    shape, decoded = functional_cond(is_complete, header_only, whole)
    return {op.outputs[0].name: tf.cast(shape, op.outputs[0].dtype) for op in measures} | {
        crop.outputs[0].name: _crop(crop, contents, options, is_complete, shape, decoded)
    }


def _has_one_whole_scan(contents: tf.Tensor) -> tf.Tensor:
    """Whether a window of the file is sure to have the pixels and the errors of a whole decode."""
    after_ff = tf.raw_ops.StringSplit(
        input=_without_plain_data(contents)[None], delimiter=b"\xff"
    ).values
    markers = tf.strings.reduce_join(tf.strings.substr(after_ff, 0, 1))
    # Regular expressions work on UTF-8 only.
    text = tf.strings.unicode_transcode(markers, "ISO-8859-1", "UTF-8")
    return tf.strings.regex_full_match(text, _ONE_WHOLE_SCAN)


def _without_plain_data(contents: tf.Tensor) -> tf.Tensor:
    """The file's head and end if no marker lies between them, which is quick to see; else all."""
    length, raw = tf.strings.length(contents), tf.io.decode_raw(contents, tf.uint8)
    has_marker = tf.equal(raw[_HEAD_BYTES:-2], 0xFF) & tf.not_equal(raw[_HEAD_BYTES + 1 : -1], 0)
    is_needed = (length < _HEAD_BYTES + 4) | tf.reduce_any(has_marker)
    end = tf.strings.substr(contents, tf.nn.relu(length - 2), 2)
    short = tf.strings.join([tf.strings.substr(contents, 0, _HEAD_BYTES + 1), "\0", end])
    return tf.where(is_needed, contents, short)


def _crop(
    crop: tf.Operation,
    contents: tf.Tensor,
    options: dict[str, Any],
    is_complete: tf.Tensor,
    shape: tf.Tensor,
    decoded: tf.Tensor,
) -> tf.Tensor:
    begin, size = (tf.cast(tensor, tf.int32) for tensor in crop.inputs[1:])

    def window() -> tuple[tf.Tensor, tf.Tensor]:
        end = tf.where(size[:2] < 0, shape[:2], begin[:2] + size[:2])
        first = tf.clip_by_value(begin[:2] - _MARGIN, 0, shape[:2] - 1)
        last = tf.clip_by_value(end + _MARGIN, first + 1, shape[:2])
        pixels = tf.raw_ops.DecodeAndCropJpeg(
            contents=contents, crop_window=tf.concat([first, last - first], 0), **options
        )
        return pixels, begin - tf.concat([first, [0]], 0)

    with tf.control_dependencies(crop.control_inputs):
        pixels, corner = functional_cond(is_complete, window, lambda: (decoded, begin))
    pixels = tf.ensure_shape(pixels, crop.inputs[0].shape)
    with crop.graph.name_scope(crop.name + "/"):
        return tf.slice(pixels, corner, size)
