from pathlib import Path

import pytest

from tf1compat._python2 import stdlib


@pytest.mark.parametrize("name", [name for name in stdlib.RENAMED if name[:2].lower() != "tk"])
def test_each_renamed_module_imports(python2, name):
    assert python2(f"import {name}")[name] is stdlib.renamed_module(name)


def test_every_form_of_import_finds_a_renamed_module(python2):
    found = python2("""
        import os, Queue as q, urllib2
        from urlparse import urlparse
        from ConfigParser import *
        x = q.Queue().empty(), urlparse("a/b").path, issubclass(urllib2.HTTPError, urllib2.URLError)
    """)
    assert found["x"] == (True, "a/b", True)
    assert "RawConfigParser" in found


@pytest.mark.parametrize("module", ["cPickle", "pickle"])
def test_pickles_use_text_files_and_old_strings(python2, module):
    Path("batch").write_bytes(b"(dp0\nS'data'\np1\nS'\\xff'\np2\ns.")
    found = python2(f"""
        import {module} as p
        with open("batch", "rb") as f: old = p.load(f)
        with open("new", "w") as f: p.dump([1], f, p.HIGHEST_PROTOCOL)
        with open("new") as f: new = p.load(f)
        text = p.loads("I7\\n.")
    """)
    assert (found["old"], found["new"], found["text"]) == ({"data": "\xff"}, [1], 7)


def test_string_io_holds_text_or_an_image(python2):
    found = python2("""
        from cStringIO import StringIO
        from PIL import Image
        png, text = StringIO(), StringIO()
        Image.new("L", (2, 3)).save(png, format="png")
        print >>text, "a"
        x = Image.open(StringIO(png.getvalue())).size, list(StringIO(text.getvalue()))
    """)
    assert found["x"] == ((2, 3), ["a\n"])
