import runpy
import sys

import pytest

from tests.launching import write
from tf1compat._python2 import suggest_flag


def advice_for(source):
    write({"train.py": source})
    with pytest.raises(Exception) as raised:
        runpy.run_path("train.py")
    return suggest_flag(raised.value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("print 'a'", "written in Python 2"),
        ("try: {}[0]\nexcept KeyError, e: 1", "written in Python 2"),
        ("xrange(1)", "builtin"),
        ("execfile('a')", "builtin"),
        ("import cPickle", "module"),
        ("{}.has_key", "'has_key'"),
        ("iter([]).next()", "'next'"),
        ("import sys; sys.maxint", "'maxint'"),
        ("from itertools import izip", "'izip'"),
        ("import sys; print >>sys.stderr, 1", "print >>"),
        ("range(2) + [1]", "were lists"),
        ("[1] + range(2)", "were lists"),
        ("range(2).remove(1)", "were lists"),
        ("import random; random.shuffle(range(5))", "were lists"),
        ("{1: 2}.keys()[0]", "were lists"),
        ("len(zip([1], [2]))", "were lists"),
        ("sorted([1], cmp=min)", "comparison"),
        ("import pickle; pickle.loads(b'U\\x01\\xe9.')", "pickles"),
        ("range(4 / 2)", "between integers"),
        ("[1, 2][: 4 / 2]", "between integers"),
        ("import numpy; numpy.ones(3)[4 / 2]", "between integers"),
        ("import tensorflow as tf; tf.reshape([1, 2], [4 / 2])", "between integers"),
        ("import tensorflow as tf; tf.ones(4).shape[0] / 2", "between integers"),
    ],
)
def test_a_python2_error_suggests_the_flag(source, cause):
    advice = advice_for(source)
    assert cause in advice
    assert "--python2" in advice


def test_an_implicit_relative_import_suggests_the_flag(monkeypatch):
    write({"old_nets/__init__.py": "import old_layers", "old_nets/old_layers.py": ""})
    monkeypatch.setattr(sys, "path", [".", *sys.path])
    sys.path_importer_cache.pop(".", None)
    assert "own module 'old_layers'" in advice_for("import old_nets")


@pytest.mark.parametrize(
    "source",
    [
        "x = = 1",
        "return",
        "absent",
        "import absent",
        "[].has_key",
        "range(2.0)",
        "from __future__ import division\nrange(4 / 2)",
        "f'{range(2) + [1]}'",
        "raise ValueError(\"unknown option 'map'\")",
    ],
)
def test_other_errors_do_not(source):
    assert advice_for(source) is None


def test_an_error_inside_a_py_func_suggests_the_flag():
    source = "tf.Session().run(tf.py_func(lambda: {}.keys()[0], [], tf.int64))"
    assert "were lists" in advice_for(f"import tensorflow as tf\n{source}")
