"""The old forms of call."""

import pytest
from tf1compat.shims._calls import old_call


def resize(image, *, size=1, axis=None, mode="new"):
    return image, size, axis, mode


KEYWORDS = {"shape": "size", "colour": lambda colour: {"axis": -1 if colour else None}}
old = old_call("library.resize", "image shape colour", KEYWORDS, {"mode": "old"}).wrap(resize)


def test_a_call_that_is_valid_today_keeps_its_meaning():
    assert old("a", size=2) == ("a", 2, None, "new")


def test_an_old_call_gets_todays_keywords_and_the_old_defaults():
    assert old("a", 2, True) == old("a", shape=2, colour=True) == ("a", 2, -1, "old")
    assert old("a", 2, mode="mine") == ("a", 2, None, "mine")


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        (("a", 2), {"size": 3}, "multiple values for argument 'size'"),
        (("a", 2, True, 4), {}, "positional"),
        (("a", 2), {"nonsense": 1}, "nonsense"),
    ],
)
def test_a_call_that_was_never_valid_is_refused(args, kwargs, message):
    with pytest.raises(TypeError, match=message):
        old(*args, **kwargs)
