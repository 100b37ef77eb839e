"""What `skimage.color` dropped in 0.19."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from tf1compat.shims._core import Wrap, moved, record

_NAME = "skimage.color"


def accept_grey_and_alpha(stock: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """An `rgb2gray` that returns a grey picture as it is, and drops an alpha channel."""

    @functools.wraps(stock)
    def rgb2gray(rgb: Any, **options: Any) -> np.ndarray:
        shape = np.shape(rgb)
        if options or shape[-1:] == (3,) or not (len(shape) == 2 or shape[-1:] == (4,)):
            return stock(rgb, **options)
        record(f"{_NAME}.rgb2gray")
        return np.ascontiguousarray(rgb) if len(shape) == 2 else stock(np.asarray(rgb)[..., :3])

    rgb2gray.__module__ = _NAME  # Where `pickle` must look for it.
    return rgb2gray


SHIMS = [
    *moved(_NAME, _NAME, "grey2rgb=gray2rgb rgb2grey=rgb2gray"),
    Wrap(f"{_NAME}.rgb2gray", accept_grey_and_alpha, "the same call, on three channels"),
]
