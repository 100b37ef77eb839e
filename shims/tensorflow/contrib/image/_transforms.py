"""The projective transforms of `tf.contrib.image`, on core TensorFlow's kernel."""

from __future__ import annotations

import functools
from typing import Any

import tensorflow.compat.v1 as tf

__all__ = [
    "angles_to_projective_transforms",
    "compose_transforms",
    "flat_transforms_to_matrices",
    "matrices_to_flat_transforms",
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


def compose_transforms(*transforms: Any) -> tf.Tensor:
    """One transform that has the effect of applying each of `transforms` to an image in turn."""
    assert transforms, "compose_transforms needs at least one transform"
    with tf.name_scope("compose_transforms"):
        matrices = map(flat_transforms_to_matrices, transforms)
        return matrices_to_flat_transforms(functools.reduce(tf.matmul, matrices))


def flat_transforms_to_matrices(transforms: Any) -> tf.Tensor:
    """Turns transforms of shape [8] or [N, 8] into matrices of shape [N, 3, 3]."""
    with tf.name_scope("flat_transforms_to_matrices"):
        transforms = tf.convert_to_tensor(transforms, name="transforms")
        if transforms.shape.rank not in (1, 2):
            raise ValueError(f"transforms must have shape [8] or [N, 8], not {transforms.shape}")
        rows = tf.pad(tf.reshape(transforms, [-1, 8]), [[0, 0], [0, 1]], constant_values=1)
        return tf.reshape(rows, [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> tf.Tensor:
    """Turns matrices of shape [3, 3] or [N, 3, 3] into transforms of shape [N, 8]."""
    with tf.name_scope("matrices_to_flat_transforms"):
        matrices = tf.convert_to_tensor(transform_matrices, name="transform_matrices")
        if matrices.shape.rank not in (2, 3):
            raise ValueError(f"matrices must have shape [3, 3] or [N, 3, 3], not {matrices.shape}")
        rows = tf.reshape(matrices, [-1, 9])
        return rows[:, :8] / rows[:, 8:]


def _indices(images: tf.Tensor) -> tuple[Any, Any]:
    if images.shape.rank not in _AS_BATCH:
        raise TypeError(f"images must have a known rank of 2, 3 or 4, not shape {images.shape}")
    return _AS_BATCH[images.shape.rank]
