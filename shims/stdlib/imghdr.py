"""`imghdr`, which Python 3.13 removed. Scripts use it to keep bad pictures out of a data set."""

from __future__ import annotations

import io
import os
from typing import Any

from tf1compat.shims._core import Alias, Package

# Pillow's name for each format that `imghdr` knew, and `imghdr`'s.
_FORMATS = {"SGI": "rgb", "SUN": "rast"} | {
    name: name.lower() for name in ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP", "XBM")
}


def what(file: Any, h: bytes | None = None) -> str | None:
    """The format of a picture, or None.

    Args:
        file: A path, or a binary file, which keeps its position.
        h: The first bytes of the picture, to be used in place of `file`.
    """
    from PIL import Image

    if h is None and isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            h = opened.read(32)
    elif h is None:
        h = file.read(32)
        file.seek(-len(h), io.SEEK_CUR)
    Image.init()
    for name, (_, accepts) in Image.OPEN.items():
        if name in _FORMATS and accepts and accepts(h):
            return _FORMATS[name]
    return None


SHIMS = [Package("imghdr", [], "Pillow"), Alias("imghdr.what", what, "PIL.Image.open(file).format")]
