"""Changes of hue, saturation and value, as one linear map through the YIQ colour space."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["adjust_hsv_in_yiq", "random_hsv_in_yiq"]

# NTSC's matrix, to the three places that the old kernel used. `tf.image.rgb_to_yiq` has more.
_RGB_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])


def adjust_hsv_in_yiq(
    image: Any,
    delta_hue: Any = 0,
    scale_saturation: Any = 1,
    scale_value: Any = 1,
    name: str | None = None,
) -> tf.Tensor:
    """Turns the hue of RGB images by an angle in radians, and scales their saturation and value."""
    with tf.name_scope(name, "adjust_hsv_in_yiq", [image]):
        image = tf.convert_to_tensor(image, name="image")
        angle, saturation, value = (
            tf.cast(number, tf.float32) for number in (delta_hue, scale_saturation, scale_value)
        )
        cos, sin = saturation * tf.cos(angle), saturation * tf.sin(angle)
        in_yiq = value * tf.stack([[1.0, 0.0, 0.0], [0.0, cos, -sin], [0.0, sin, cos]])
        in_rgb = tf.constant(np.linalg.inv(_RGB_TO_YIQ), tf.float32) @ in_yiq @ _RGB_TO_YIQ
        pixels = tf.image.convert_image_dtype(image, tf.float32)
        adjusted = tf.einsum("...j,ij->...i", pixels, in_rgb)
        return tf.image.convert_image_dtype(adjusted, image.dtype)


def random_hsv_in_yiq(
    image: Any,
    max_delta_hue: float = 0,
    lower_saturation: float = 1,
    upper_saturation: float = 1,
    lower_value: float = 1,
    upper_value: float = 1,
    seed: int | None = None,
) -> tf.Tensor:
    """`adjust_hsv_in_yiq`, with each of its three numbers drawn uniformly from a range."""
    if max_delta_hue < 0:
        raise ValueError(f"max_delta_hue must not be negative, but is {max_delta_hue}")
    scales = {
        "saturation": (lower_saturation, upper_saturation),
        "value": (lower_value, upper_value),
    }
    for what, (lower, upper) in scales.items():
        if not 0 <= lower <= upper:
            raise ValueError(f"0 <= lower_{what} <= upper_{what} is false for {lower} and {upper}")
    hue, saturation, value = (
        lower if lower == upper else tf.random_uniform([], lower, upper, seed=seed)
        for lower, upper in [(-max_delta_hue, max_delta_hue), *scales.values()]
    )
    return adjust_hsv_in_yiq(image, hue, saturation, value)
