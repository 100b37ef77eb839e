"""What tests/parity/shims cannot compare with SciPy 1.1."""

import io

import numpy as np
import pytest
import scipy.misc
from PIL import Image


@pytest.mark.parametrize(("mode", "shape"), [("P", (2, 3, 3)), ("1", (2, 3)), ("LA", (2, 3, 2))])
def test_imread_gives_bytes_of_colour_from_a_file_object(mode, shape):
    file = io.BytesIO()
    Image.new("RGB", (3, 2), "white").convert(mode).save(file, "PNG")
    pixels = scipy.misc.imread(file)
    assert (pixels.shape, pixels.dtype, pixels.min()) == (shape, np.uint8, 255)


def test_imshow_opens_the_stretched_image(monkeypatch):
    shown = []
    monkeypatch.setattr(Image.Image, "show", lambda image: shown.append(image.tobytes()))
    scipy.misc.imshow([[0.0, 0.5]])
    assert shown == [b"\x00\xff"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scipy.misc.imresize(np.eye(2), 50, "smooth"), "interp must be one of nearest"),
        (lambda: scipy.misc.toimage(np.zeros(3)), r"not shape \(3,\)"),
        (lambda: scipy.misc.toimage(np.eye(2) * 1j), "complex"),
        (lambda: scipy.misc.bytescale(np.eye(2), cmin=2, cmax=1), "less than cmin"),
    ],
)
def test_bad_image_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
