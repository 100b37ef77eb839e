"""What `ImageDraw` did before Pillow 9.5 and 10."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tf1compat.shims._core import Patch, builtin_types, record

from .ImageFont import getsize_multiline

_CLASS = "PIL.ImageDraw.ImageDraw"


def textsize(
    draw: Any,
    text: str | bytes,
    font: Any = None,
    spacing: int = 4,
    direction: str | None = None,
    features: list[str] | None = None,
    language: str | None = None,
    stroke_width: int = 0,
) -> tuple[int, int]:
    """The width and height of one line of text, or of several."""
    record(f"{_CLASS}.textsize")
    font = font or draw.getfont()
    if ("\n" in text) if isinstance(text, str) else (b"\n" in text):
        return getsize_multiline(font, text, direction, spacing, features, language, stroke_width)
    return font.getsize(text, direction, features, language, stroke_width)


def multiline_textsize(
    draw: Any,
    text: str | bytes,
    font: Any = None,
    spacing: int = 4,
    direction: str | None = None,
    features: list[str] | None = None,
    language: str | None = None,
    stroke_width: int = 0,
) -> tuple[int, int]:
    """The size of the text, with each line as high as a capital letter."""
    record(f"{_CLASS}.textsize")
    font = font or draw.getfont()
    return getsize_multiline(font, text, direction, spacing, features, language, stroke_width)


def add_text_sizes() -> None:
    """Adds the two functions above as methods."""
    from PIL import ImageDraw

    for method in textsize, multiline_textsize:
        builtin_types.add_attribute(ImageDraw.ImageDraw, method.__name__, method)


def accept_any_corners() -> None:
    """Lets `rectangle` take any two opposite corners, as a detector's raw boxes need."""
    from PIL import ImageDraw, ImagePath

    cls: Any = ImageDraw.ImageDraw
    stock: Callable[..., None] = cls.rectangle

    @functools.wraps(stock)
    def rectangle(draw: Any, xy: Any, *args: Any, **kwargs: Any) -> None:
        try:
            return stock(draw, xy, *args, **kwargs)
        except ValueError as error:
            if "must be greater than or equal to" not in str(error):
                raise
        record(f"{_CLASS}.rectangle")
        return stock(draw, ImagePath.Path(xy).getbbox(), *args, **kwargs)

    cls.rectangle = rectangle


SHIMS = [
    Patch(f"{_CLASS}.textsize", add_text_sizes, "ImageDraw.textbbox"),
    Patch(f"{_CLASS}.rectangle", accept_any_corners, "the top left corner first"),
]
