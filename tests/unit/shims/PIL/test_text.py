"""The sizes of text, which must hold the pixels that Pillow draws."""

import pytest
from PIL import Image, ImageDraw, ImageFont


@pytest.fixture
def font():
    return ImageFont.load_default(20)


def test_the_height_runs_from_the_top_of_the_line_to_the_lowest_pixel(font):
    image = Image.new("L", (80, 40))
    ImageDraw.Draw(image).text((0, 0), "gap", fill=255, font=font)
    _, top, right, bottom = image.getbbox()
    width, height = font.getsize("gap")
    assert (font.getoffset("gap")[1], height) == (top, bottom)
    assert right <= width <= right + 2
    assert font.getsize("gap", stroke_width=2) == (width + 4, height + 4)
    assert ImageFont.TransposedFont(font, Image.ROTATE_90).getsize("gap") == (height, width)


def test_each_of_several_lines_is_as_high_as_a_capital(font):
    draw = ImageDraw.Draw(Image.new("L", (1, 1)))
    expected = font.getsize("longer")[0], 2 * font.getsize("A")[1] + 3
    assert draw.textsize("a\nlonger", font, 3) == expected
    assert font.getsize_multiline("a\nlonger", spacing=3) == expected
    assert draw.textsize("a") == draw.getfont().getsize("a")


def test_a_bitmap_font_has_a_size():
    assert ImageFont.load_default_imagefont().getsize("cat") == (18, 11)
