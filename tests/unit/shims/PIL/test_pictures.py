"""What tests/parity/shims cannot compare with Pillow 9.5."""

import numpy as np
from PIL import Image, ImageDraw


def test_a_rectangle_takes_any_two_opposite_corners():
    image = Image.new("L", (4, 3))
    ImageDraw.Draw(image).rectangle([(3, 0), (1, 1)], fill=1)
    assert image.getbbox() == (1, 0, 4, 2)


def test_only_the_users_code_gets_a_16_bit_png_as_int32():
    Image.fromarray(np.array([[50000]], np.uint16)).save("depth.png")
    for asker, dtype in ("train", np.int32), ("skimage.io", np.uint16):
        pixels = np.array(eval("Image.open('depth.png')", {"__name__": asker, "Image": Image}))
        assert (pixels.dtype, pixels.item()) == (dtype, 50000)
