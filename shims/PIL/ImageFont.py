"""The methods that measured text before Pillow 10."""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import Patch, builtin_types, record

_NAME = "PIL.ImageFont.ImageFont.getsize"


def getsize(
    font: Any,
    text: str | bytes,
    direction: str | None = None,
    features: list[str] | None = None,
    language: str | None = None,
    stroke_width: int = 0,
) -> tuple[int, int]:
    """The text's width, and its height from the top of the line to its lowest pixel."""
    record(_NAME)
    left, _, right, bottom = font.getbbox(
        text, direction=direction, features=features, language=language, stroke_width=stroke_width
    )
    is_stroked = hasattr(font, "getmetrics")  # A bitmap font draws no stroke.
    return right - left, bottom + stroke_width * is_stroked


def getsize_multiline(
    font: Any,
    text: str | bytes,
    direction: str | None = None,
    spacing: int = 4,
    features: list[str] | None = None,
    language: str | None = None,
    stroke_width: int = 0,
) -> tuple[int, int]:
    """The size of several lines, each as high as a capital letter, `spacing` pixels apart."""
    lines = text.split("\n") if isinstance(text, str) else text.split(b"\n")
    widths = [font.getsize(line, direction, features, language, stroke_width)[0] for line in lines]
    _, height = font.getsize("A", stroke_width=stroke_width)
    return max(widths), len(lines) * (height + spacing) - spacing


def getoffset(font: Any, text: str | bytes) -> tuple[int, int]:
    """The gap between the point at which the text is drawn and its first pixels."""
    record(_NAME)
    return font.getbbox(text)[:2]


def transposed_getsize(font: Any, text: str | bytes, *args: Any, **kwargs: Any) -> tuple[int, int]:
    """The size of the text after the font has turned or mirrored it."""
    from PIL import Image

    width, height = font.font.getsize(text, *args, **kwargs)
    is_upright = font.orientation not in (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270)
    return (width, height) if is_upright else (height, width)


def add_methods() -> None:
    """Gives each class of font the methods that it had."""
    from PIL import ImageFont

    builtin_types.add_attribute(ImageFont.ImageFont, "getsize", getsize)
    builtin_types.add_attribute(ImageFont.TransposedFont, "getsize", transposed_getsize)
    for method in getsize, getsize_multiline, getoffset:
        builtin_types.add_attribute(ImageFont.FreeTypeFont, method.__name__, method)


SHIMS = [Patch(_NAME, add_methods, "getbbox or getlength")]
