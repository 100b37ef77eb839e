"""Saves images of mode "I" as 16-bit PNGs, as Pillow did before 13."""

from __future__ import annotations

from typing import IO, Any

from tf1compat.shims._core import Patch, record

_NAME = "PIL.Image.Image.save"


def accept_int32() -> None:
    """Registers a PNG writer that first clips such an image to 0..65535."""
    from PIL import Image

    stock = Image.SAVE["PNG"]

    def save(image: Any, file: IO[bytes], name: str | bytes) -> None:
        if image.mode == "I":
            record(_NAME)
            options, image = image.encoderinfo, image.convert("I;16")
            image.encoderinfo = options
        stock(image, file, name)

    Image.register_save("PNG", save)


SHIMS = [Patch(_NAME, accept_int32, 'convert("I;16") before saving a PNG')]
