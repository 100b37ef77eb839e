"""Names that `PIL.Image` has dropped, and the mode in which it opened 16-bit PNGs."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Alias, Wrap, callers, moved, record


def isImageType(t: object) -> bool:
    """Whether `t` is an image."""
    return hasattr(t, "im")


def widen_16_bit(image: Any) -> Any:
    """Makes a grey 16-bit PNG that is not yet loaded give int32, as before Pillow 10.3.

    Today's uint16 wraps round where a script subtracts from a depth map.
    """
    if image.format == "PNG" and image.mode == "I;16":
        record("PIL.Image.open")
        image._mode = "I"
    return image


def widening(stock: Callable[..., Any]) -> Callable[..., Any]:
    """An `open` that widens 16-bit PNGs for the user's code. Libraries expect today's mode."""

    @functools.wraps(stock)
    def open(*args: Any, **kwargs: Any) -> Any:
        image = stock(*args, **kwargs)
        return widen_16_bit(image) if callers.is_users_code(sys._getframe(1)) else image

    return open


SHIMS = [
    *moved("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR"),
    *moved("PIL.Image", "PIL", "PILLOW_VERSION=__version__"),
    Alias("PIL.Image.isImageType", isImageType, "isinstance(t, PIL.Image.Image)"),
    Wrap("PIL.Image.open", widening, 'convert("I") on a 16-bit PNG'),
]
