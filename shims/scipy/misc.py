"""The image functions of `scipy.misc`, on Pillow, with the values that SciPy 1.1 gave.

Whatever is not already uint8 is stretched to fill 0..255 on its way to an image. That includes
`imsave`, `imresize` and `imrotate`.
"""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter
from tf1compat.shims._core import Alias, Gone, Package, moved
from tf1compat.shims.PIL.Image import widen_16_bit

_INTERPOLATIONS = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}
_FILTER_NAMES = """blur contour detail edge_enhance edge_enhance_more emboss find_edges smooth
    smooth_more sharpen"""
_FILTERS = {name: getattr(ImageFilter, name.upper()) for name in _FILTER_NAMES.split()}
# By number of channels; the first is the default.
_COLOUR_MODES = {3: ("RGB", "YCbCr"), 4: ("RGBA", "CMYK")}


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    """Reads a path or a file object. `flatten` gives float32 grey, after conversion to `mode`."""
    with Image.open(name) as image:
        return fromimage(widen_16_bit(image), flatten, mode)


def imsave(name: Any, arr: ArrayLike, format: str | None = None) -> None:
    """Writes an array of shape (h, w), (h, w, 3) or (h, w, 4)."""
    toimage(arr, channel_axis=2).save(name, format)


def imresize(
    arr: ArrayLike, size: Any, interp: str = "bilinear", mode: str | None = None
) -> np.ndarray:
    """Resizes to a percentage (int), by a factor (float) or to (height, width)."""
    image = toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        factor = float(size) / 100 if isinstance(size, numbers.Integral) else float(size)
        width, height = int(image.width * factor), int(image.height * factor)
    else:
        height, width = size[0], size[1]
    resample = _choose("interp", interp, _INTERPOLATIONS)
    # Width first, as in every old Pillow. Newer ones choose the order, which changes the rounding.
    if image.mode == "RGBA" and interp != "nearest" and image.size != (width, height):
        image = image.convert("RGBa")
    image = image.resize((width, image.height), resample).resize((width, height), resample)
    return fromimage(image, mode="RGBA" if image.mode == "RGBa" else None)


def imrotate(arr: ArrayLike, angle: float, interp: str = "bilinear") -> np.ndarray:
    """Rotates anticlockwise by `angle` degrees, keeping the size."""
    return fromimage(toimage(arr).rotate(angle, _choose("interp", interp, _INTERPOLATIONS)))


def imfilter(arr: ArrayLike, ftype: str) -> np.ndarray:
    """Applies one of Pillow's fixed filters, named in lower case."""
    return fromimage(toimage(arr).filter(_choose("ftype", ftype, _FILTERS)))


def imshow(arr: ArrayLike) -> None:
    """Opens the array in the system's image viewer."""
    toimage(arr).show()


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    """A writable array of an image's pixels. Palette images give colours, not indices."""
    if not isinstance(im, Image.Image):
        raise TypeError(f"im must be a PIL image, not {type(im).__name__}")
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode is not None and mode != im.mode:
        im = im.convert(mode)
    if flatten:
        im = im.convert("F")
    elif im.mode == "1":
        im = im.convert("L")
    return np.array(im)


def bytescale(
    data: np.ndarray,
    cmin: float | None = None,
    cmax: float | None = None,
    high: float = 255,
    low: float = 0,
) -> np.ndarray:
    """Maps `cmin`..`cmax` (by default the data's range) to `low`..`high`. uint8 is left alone."""
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"need 0 <= low <= high <= 255, but low is {low} and high is {high}")
    if data.dtype == bool:
        data = data.astype(np.int64)
    start = data.min() if cmin is None else cmin
    end = data.max() if cmax is None else cmax
    if end < start:
        raise ValueError(f"cmax ({end}) is less than cmin ({start})")
    # Python floats keep float32 data in float32, which decides how halves round.
    scale = float(high - low) / (float(end) - float(start) or 1)
    stretched = (data - float(start)) * scale + low
    return (np.clip(stretched, low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: ArrayLike,
    high: float = 255,
    low: float = 0,
    cmin: float | None = None,
    cmax: float | None = None,
    pal: ArrayLike | None = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    """An image of a 2-D array, or of a 3-D one whose first axis of size 3 (or else 4) is colour."""
    data = np.asarray(arr)
    if np.iscomplexobj(data):
        raise ValueError("an image cannot be made of complex numbers")
    if data.ndim != 2:
        pixels = bytescale(_channels_last(data, channel_axis), cmin, cmax, high, low)
        modes = _COLOUR_MODES[pixels.shape[2]]
        if mode not in (None, *modes):
            raise ValueError(f"mode {mode!r} does not fit {pixels.shape[2]} channels: use {modes}")
        return _image(mode or modes[0], pixels)
    if mode == "F":
        return _image("F", data.astype(np.float32))
    if mode == "1":
        return Image.fromarray(data > high)
    if mode == "I":
        start = data.min() if cmin is None else cmin
        end = data.max() if cmax is None else cmax
        stretched = (data * 1.0 - start) * (high - low) / (end - start or 1) + low
        return _image("I", stretched.astype(np.int32))
    if mode not in (None, "L", "P"):
        raise ValueError(f"mode {mode!r} does not fit a 2-D array: use 'L', 'P', 'F', 'I' or '1'")
    image = _image("L", bytescale(data, cmin, cmax, high, low))
    if pal is not None or mode == "P":
        palette = np.arange(256).repeat(3) if pal is None else pal
        image.putpalette(np.asarray(palette, np.uint8).tobytes())
    return image


def _channels_last(data: np.ndarray, axis: int | None) -> np.ndarray:
    if data.ndim == 3:
        if axis is None:
            axis = next((data.shape.index(n) for n in _COLOUR_MODES if n in data.shape), 2)
        if data.shape[axis] in _COLOUR_MODES:
            return np.moveaxis(data, axis, 2)
    raise ValueError(f"an image needs 2 axes, or 3 with 3 or 4 channels, not shape {data.shape}")


def _image(mode: str, pixels: np.ndarray) -> Image.Image:
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())


def _choose(argument: str, name: str, choices: Mapping[str, Any]) -> Any:
    if name not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {name!r}")
    return choices[name]


SHIMS = [
    Package("scipy.misc", [], "Pillow or scipy.special"),
    Alias("scipy.misc.bytescale", bytescale, "numpy.interp"),
    Alias("scipy.misc.fromimage", fromimage, "numpy.array"),
    Alias("scipy.misc.imfilter", imfilter, "PIL.Image.Image.filter"),
    Alias("scipy.misc.imread", imread, "PIL.Image.open"),
    Alias("scipy.misc.imresize", imresize, "PIL.Image.Image.resize"),
    Alias("scipy.misc.imrotate", imrotate, "PIL.Image.Image.rotate"),
    Alias("scipy.misc.imsave", imsave, "PIL.Image.Image.save"),
    Alias("scipy.misc.imshow", imshow, "PIL.Image.Image.show"),
    Alias("scipy.misc.toimage", toimage, "PIL.Image.fromarray"),
    *moved("scipy.misc", "scipy.special", "comb factorial factorial2 factorialk logsumexp"),
    *(Gone(f"scipy.misc.{name}", f"scipy.datasets.{name}") for name in ("ascent", "face")),
    Gone("scipy.misc.derivative", "scipy.differentiate.derivative"),
]
