"""The modules and names that Python removed after 3.7, and tests/parity/shims does not compare."""

import io
import unittest
import warnings

import pytest
from PIL import Image
from tf1compat.shims.stdlib import imghdr


@pytest.fixture(autouse=True)
def _no_deprecations():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        yield


def test_small_functions():
    import cgi
    import html.parser
    import imp
    import pipes

    assert cgi.escape("<'\">", True) == "&lt;'&quot;&gt;"
    assert html.parser.HTMLParser().unescape("&lt;") == "<"
    assert imp.new_module("a").__name__ == "a"
    assert pipes.quote("a b") == "'a b'"


def test_old_methods():
    import configparser

    parser = configparser.SafeConfigParser()
    parser.readfp(io.StringIO("[a]\nb = 1"))
    unittest.TestCase().assertEquals(parser.get("a", "b"), "1")
    with pytest.raises(AssertionError):
        unittest.TestCase().assertEquals(1, 2)


@pytest.mark.parametrize("kind", ["jpeg", "png", "gif", "bmp"])
def test_imghdr_names_a_pictures_format(kind):
    Image.new("RGB", (1, 1)).save("picture", kind)
    with open("picture", "rb") as file:
        assert imghdr.what("picture") == imghdr.what(file) == imghdr.what(None, file.read()) == kind
    assert imghdr.what(None, b"<html>") is None
