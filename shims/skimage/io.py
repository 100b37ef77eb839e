"""The pictures that `skimage.io` saved in 0.15, and the old spelling of `as_gray`."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Wrap, record

_NAME = "skimage.io"
_FORMATS_WITHOUT_FLOATS = (".bmp", ".jpeg", ".jpg", ".png")


def accept_floats(stock: Callable[..., Any]) -> Callable[..., Any]:
    """An `imsave` that takes floats and a single channel, for the formats that have neither."""

    @functools.wraps(stock)
    def imsave(fname: Any, arr: Any, *args: Any, **kwargs: Any) -> Any:
        is_path = isinstance(fname, str | os.PathLike)
        if is_path and str(fname).lower().endswith(_FORMATS_WITHOUT_FLOATS):
            pixels = _as_picture(arr := np.asanyarray(arr))
            if pixels is not arr:
                record(f"{_NAME}.imsave")
            arr = pixels
        return stock(fname, arr, *args, **kwargs)

    imsave.__module__ = _NAME  # Where `pickle` must look for it.
    return imsave


def _as_picture(array: np.ndarray) -> np.ndarray:
    """Floats in 0..1 are scaled to uint8. Any others are stretched to fill its range."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.dtype.kind != "f":
        return array
    values = array.astype(np.float64)
    low, high = np.nanmin(values), np.nanmax(values)
    if not np.isfinite([low, high]).all():
        raise ValueError(f"cannot save a picture whose values run from {low} to {high}")
    if low < 0 or high > 1:
        if low == high:
            return array.astype(np.uint8)
        values = (values - low) / (high - low)
    return np.ceil(values * 255 - 0.5).astype(np.uint8)  # Halves were rounded down.


SHIMS = [
    old_call(f"{_NAME}.imread", keywords={"as_grey": "as_gray", "flatten": "as_gray"}),
    Wrap(f"{_NAME}.imsave", accept_floats, "the same call, on skimage.util.img_as_ubyte(image)"),
]
