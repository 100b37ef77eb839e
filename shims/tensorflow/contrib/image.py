"""The projective transforms of `tf.contrib.image`, on core TensorFlow's kernel."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = [
    "angles_to_projective_transforms",
    "rotate",
    "transform",
    "translate",
    "translations_to_projective_transforms",
]

# By rank: the index that makes a batch of images with channels, and the one that undoes it.
_AS_BATCH: dict[int, tuple[Any, Any]] = {
    2: ((None, ..., None), (0, ..., 0)),
    3: (None, 0),
    4: (..., ...),
}


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> tf.Tensor:
    """Maps each output point to an input point by eight numbers. Points outside become 0."""
    with tf.name_scope(name, "transform"):
        images = tf.convert_to_tensor(images, name="images")
        expand, squeeze = _indices(images)
        batch = images[expand]
        result = tf.raw_ops.ImageProjectiveTransformV3(
            images=batch,
            transforms=tf.reshape(tf.convert_to_tensor(transforms, tf.float32), [-1, 8]),
            output_shape=tf.shape(batch)[1:3] if output_shape is None else output_shape,
            fill_value=0.0,
            interpolation=interpolation.upper(),
        )
        if output_shape is None:
            result.set_shape(batch.shape)
        return result[squeeze]


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> tf.Tensor:
    """Rotates anticlockwise about the centre, by one angle in radians or one for each image."""
    with tf.name_scope(name, "rotate"):
        images = tf.convert_to_tensor(images, name="images")
        size = tf.cast(tf.shape(images[_indices(images)[0]]), tf.float32)
        transforms = angles_to_projective_transforms(angles, size[1], size[2])
        return transform(images, transforms, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> tf.Tensor:
    """Shifts by one [dx, dy], or by one for each image."""
    with tf.name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> tf.Tensor:
    """The transforms that rotate images of this size about their centre."""
    with tf.name_scope(name, "angles_to_projective_transforms"):
        angles = tf.reshape(tf.convert_to_tensor(angles, tf.float32), [-1])
        cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
        x, y = (image_width - 1) / 2, (image_height - 1) / 2
        dx, dy = x - (cos * x - sin * y), y - (sin * x + cos * y)
        return tf.stack([cos, -sin, dx, sin, cos, dy, zero, zero], axis=1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> tf.Tensor:
    """The transforms that shift images by each [dx, dy]."""
    with tf.name_scope(name, "translations_to_projective_transforms"):
        shifts = tf.reshape(tf.convert_to_tensor(translations, tf.float32), [-1, 2])
        dx, dy = tf.unstack(shifts, axis=1)
        one, zero = tf.ones_like(dx), tf.zeros_like(dx)
        return tf.stack([one, zero, -dx, zero, one, -dy, zero, zero], axis=1)


def _indices(images: tf.Tensor) -> tuple[Any, Any]:
    if images.shape.rank not in _AS_BATCH:
        raise TypeError(f"images must have a known rank of 2, 3 or 4, not shape {images.shape}")
    return _AS_BATCH[images.shape.rank]


SHIMS = [Package("tensorflow.contrib.image", [__name__], "the image layers of tf.keras.layers")]
