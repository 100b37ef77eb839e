"""What TF 1.15 built for the functions of `tf.image`."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds.counter import Built
from tf1compat._tf.seeds.rules import OPS, captures, inputs, is_tensor, operator, rule_for, shape_of

_IMAGE = f"{OPS}.image_ops_impl"
_ASSERT = 3


def _shape_checks(image: Any) -> int:
    """The assertions on the size and rank of a picture, if any part of its shape is unknown."""
    return 0 if shape_of(image).is_fully_defined() else 22


@rule_for(f"{_IMAGE}:_CheckAtLeast3DImage")
def _check_image(image: Any) -> Built:
    checks = _shape_checks(image)
    return Built(checks and checks + captures(image))


@rule_for(f"{_IMAGE}:per_image_standardization")
def _standardization(image: Any) -> Built:
    # Other types than these were converted to float32 and back.
    is_float = not is_tensor(image) or image.dtype in (tf.float16, tf.float32)
    return Built(inputs(image) + _shape_checks(image) + (23 if is_float else 32))


@rule_for(f"{_IMAGE}:crop_to_bounding_box")
def _crop(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Built:
    shape = shape_of(image)
    count = 2 + (0 if shape.rank == 4 else 3)
    if not shape.is_fully_defined():
        count += _shape_checks(image) + 2
    sizes = shape.as_list()[-3:-1] if shape.rank else [None, None]
    offsets, targets = (offset_height, offset_width), (target_height, target_width)
    for size, offset, target in zip(sizes, offsets, targets, strict=True):
        count += sum(2 + _ASSERT for bound in (offset, target) if is_tensor(bound))
        is_end_known = not (is_tensor(offset) or is_tensor(target))
        if size is None or not is_end_known:
            constants = (size is not None) + is_end_known
            count += operator(offset, target) + constants + 1 + _ASSERT
    return Built(count + inputs(image, [0, *offsets, 0], [-1, *targets, -1]))


@rule_for(f"{_IMAGE}:central_crop")
def _central_crop(image: Any, central_fraction: Any) -> Built | None:
    unknown = shape_of(image).as_list()[-3:-1].count(None)
    if not unknown or central_fraction == 1:
        return None
    vectors = 2 * (1 + shape_of(image).rank - unknown)
    return Built(inputs(image) + _shape_checks(image) + 2 + 15 * unknown + vectors)


@rule_for(f"{_IMAGE}:decode_image")
def _decode_image(contents: Any) -> Built:
    """It chose among the decoders with nested conds. In a function, those had their own graphs."""
    is_in_function = tf.compat.v1.get_default_graph().building_function
    return Built(inputs(contents) + (10 if is_in_function else 76))


@rule_for(f"{_IMAGE}:encode_png")
def _encode_png(image: Any) -> Built:
    return Built(inputs(image) + 1)


@rule_for("tf1compat.shims.tensorflow.contrib.image._transforms:rotate")
def _rotate(images: Any, angles: Any) -> Built:
    as_batches = 8 * (shape_of(images).rank < 4) + 4 * (shape_of(angles).rank == 0)
    return Built(inputs(images, angles) + as_batches + 98)
