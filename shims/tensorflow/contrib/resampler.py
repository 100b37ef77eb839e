"""`tf.contrib.resampler`, in plain ops."""

from __future__ import annotations

import itertools
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = ["resampler"]


def resampler(data: Any, warp: Any, name: str = "resampler") -> tf.Tensor:
    """Samples images bilinearly. Beyond their edges they are 0.

    Args:
        data: Images of shape [batch, height, width, channels].
        warp: Points (x, y) of shape [batch, ..., 2].
        name: The name scope.

    Returns:
        The samples, of shape [batch, ..., channels].
    """
    with tf.name_scope(name, "resampler", [data, warp]):
        data = tf.convert_to_tensor(data, name="data")
        warp = tf.convert_to_tensor(warp, data.dtype, name="warp")
        data.shape.assert_has_rank(4)
        warp.shape.with_rank_at_least(2)[-1:].assert_is_compatible_with([2])
        points = warp[..., ::-1]  # As (row, column).
        size = tf.cast(tf.shape(data)[1:3], data.dtype)
        is_near = tf.reduce_all((points > -1) & (points < size), -1, keepdims=True)
        first = tf.floor(points)
        samples = []
        for offset in itertools.product((0.0, 1.0), repeat=2):
            pixel = first + offset
            shares = tf.where_v2(tf.cast(offset, tf.bool), points - first, 1 - (points - first))
            counts = is_near & tf.reduce_all((pixel >= 0) & (pixel < size), -1, keepdims=True)
            indices = tf.cast(tf.where_v2(counts, pixel, tf.zeros_like(pixel)), tf.int32)
            sample = tf.gather_nd(data, indices, batch_dims=1) * shares[..., :1] * shares[..., 1:]
            samples.append(tf.where_v2(counts, sample, tf.zeros_like(sample)))
        result = tf.add_n(samples)
        result.set_shape(warp.shape[:-1].concatenate(data.shape[3:]))
        return result


SHIMS = [Package("tensorflow.contrib.resampler", [__name__], "tf.keras.ops.image.map_coordinates")]
