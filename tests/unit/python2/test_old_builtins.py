import builtins
import io

import pytest


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("range(2) + list(xrange(1, 3))", [0, 1, 1, 2]),
        ("map(str, [1]), zip('ab', [1])", (["1"], [("a", 1)])),
        ("map(None, [1, 2], [3]), map(None, 'a')", ([(1, 3), (2, None)], ["a"])),
        ("filter(None, [0, 1]), filter(None, (0, 1)), filter(str.isdigit, 'a1')", ([1], (1,), "1")),
        ("round(2.5), round(-0.5), round(2.675, 2), round(15, -1)", (3.0, -1.0, 2.67, 20.0)),
        ("round(1e300, 2), round(float('inf'))", (1e300, float("inf"))),
        ("sorted('aB', lambda a, b: cmp(b, a), str.lower)", ["B", "a"]),
        ("reduce(max, [1, 3]), apply(max, (1, 2)), long('7'), unichr(97)", (3, 2, 7, "a")),
        ("isinstance('a', basestring), isinstance(u'a', unicode)", (True, True)),
        ("file(__file__).read(1)", "x"),
    ],
)
def test_a_builtin_gives_its_old_value(python2, expression, expected):
    assert repr(python2(f"x = {expression}")["x"]) == repr(expected)


def test_input_evaluates_and_raw_input_does_not(python2, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n + 1\nn + 1\n"))
    assert python2("n = 1\nx = input(), raw_input()")["x"] == (2, "n + 1")


def test_the_modules_own_names_come_first_and_nothing_leaks(python2):
    found = python2("from six.moves import range\ndef f(map): return map\nx = range(2), f(1)")
    assert found["x"] == (range(2), 1)
    assert "xrange" not in found
    assert not hasattr(builtins, "xrange")


def test_a_builtin_added_later_is_found(python2, monkeypatch):
    read = python2("def read(): return added_later")["read"]
    with pytest.raises(NameError, match="added_later"):
        read()
    monkeypatch.setattr(builtins, "added_later", 5, raising=False)
    assert read() == 5


def test_a_file_opens_with_universal_newlines(python2):
    source = r"""
        with open("a.txt", "wb") as f: f.write(b"1\r2\r\n")
        with open("a.txt", "rU") as f, file("a.txt", mode="Ub") as g: x = f.read(), g.read()
    """
    assert python2(source)["x"] == ("1\n2\n", "1\n2\n")


def test_unicode_takes_an_encoding_for_text_as_for_bytes(python2):
    found = python2("x = unicode('é', 'utf-8'), unicode(b'\\xe9', encoding='latin1'), unicode(1)")
    assert found["x"] == ("é", "é", "1")
