"""Covers `semantics` together with the `operations` that it calls."""

import pytest
import tensorflow as tf


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("7 / 2, -7 / 2, 7 / 2.0, True / 2", (3, -4, 3.5, 0)),
        ("(np.array([7, 9]) / 2).tolist()", [3, 4]),
        ("(np.array([7, 9]) / [2, 4]).tolist()", [3, 2]),
        ("(np.uint8([7]) / 2.0).tolist(), int(np.int64(7) / 2)", ([3.5], 3)),
        ("{1: 2}.keys() + {3: 4}.values() + {5: 6}.items()", [1, 4, (5, 6)]),
        ("[list(i) for i in {1: 2}.iterkeys(), {1: 2}.itervalues()]", [[1], [2]]),
        ("{1: 2}.iteritems().next(), {1: 2}.has_key(1)", ((1, 2), True)),
        ("{1: 2}.viewkeys() & {1}", {1}),
        ("KeyError('k').message, 'a'.decode('utf-8')", ("k", "a")),
        ("(lambda a=1: a).func_defaults", (1,)),
    ],
)
def test_an_expression_has_its_old_value(python2, expression, expected):
    assert repr(python2(f"import numpy as np\nx = {expression}")["x"]) == repr(expected)


def test_the_future_import_keeps_true_division(python2):
    assert python2("from __future__ import division\nx = 7 / 2\nx /= 2")["x"] == 1.75


def test_division_in_place_evaluates_its_target_once_and_keeps_the_array(python2):
    found = python2("""
        import numpy as np
        calls = []
        def once(value):
            calls.append(1)
            return value
        class Box(object):
            def __init__(self):
                self.__n = 9
                once(self).__n /= 2
        box = Box()
        whole = same = np.array([7, 9, 11])
        whole /= 2
        once(whole)[once(1):] /= 2
        real = same_real = np.array([1.0])
        real /= 2
    """)
    assert vars(found["box"]) == {"_Box__n": 4}
    assert (found["same"].tolist(), found["same_real"].tolist()) == ([3, 2, 2], [0.5])
    assert len(found["calls"]) == 3


def test_tensors_and_dimensions_divide_as_integers(python2):
    found = python2("""
        import tensorflow as tf
        seven = tf.constant(7)
        quotients = [seven / 2, 15 / seven, tf.constant(7.0) / 2, tf.Variable(7) / 2]
        half = tf.zeros([7]).get_shape()[0] / 2
    """)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert session.run(found["quotients"]) == [3, 2, 3.5, 3]
    assert found["half"] == 3


def test_an_objects_own_methods_are_kept(python2):
    found = python2("""
        class Table(dict):
            def iteritems(self): return "mine"
            def keys(self): return "also mine"
        x = Table().iteritems(), Table().keys()
    """)
    assert found["x"] == ("mine", "also mine")
    with pytest.raises(AttributeError, match="'int' object has no attribute 'iteritems'"):
        python2("(1).iteritems()")


def test_a_list_sorts_with_a_comparison(python2):
    assert python2("x = [1, 3, 2]; x.sort(lambda a, b: b - a)")["x"] == [3, 2, 1]


def test_classes_keep_their_old_special_methods(python2):
    found = python2("""
        class Meta(type): pass
        class Countdown(object):
            __metaclass__ = Meta
            left = 2
            def __iter__(self): return self
            def next(self):
                if not self: raise StopIteration
                self.left -= 1
                return self.left
            def __nonzero__(self): return self.left > 0
            def __div__(self, other): return "divided"
            def __eq__(self, other): return self is other
        x = list(Countdown()), Countdown() / 2, type(Countdown).__name__, len({Countdown()})
    """)
    assert found["x"] == ([1, 0], "divided", "Meta", 1)


@pytest.mark.parametrize("py_func", ["tf.py_func", "py_func", "tf.numpy_function"])
def test_text_reaches_py_func_as_str_and_binary_data_as_bytes(python2, py_func):
    found = python2(rf"""
        import tensorflow as tf
        from tensorflow import py_func
        seen = []
        def join(folder, names, jpeg, pixels):
            seen.extend([jpeg, pixels.tolist()])
            return folder + "/" + names[1, 0] + ".JPEG"
        inputs = [u"caf\xe9", [["a"], ["b"]], b"\xff\xd8", [b"a", b"\x00\x01"]]
        path = {py_func}(join, inputs, tf.string)
    """)
    with tf.Session() as session:
        assert session.run(found["path"]) == "café/b.JPEG".encode()
    assert found["seen"] == [b"\xff\xd8", [b"a", b"\x00\x01"]]


def test_a_namesake_of_py_func_is_not_touched(python2):
    assert python2("def py_func(a): return a\nx = py_func(len)")["x"] is len


def test_autograph_does_not_undo_the_translation(python2):
    found = python2("""
        import tensorflow as tf
        def halve(n): return n / 2
        def call(n): return halve(n)
        numbers = tf.data.Dataset.from_tensors(7)
        halves = [numbers.map(halve), numbers.map(call),
                  numbers.map(lambda n: n / 2)]
    """)
    with tf.Session() as session:
        fetches = [half.make_one_shot_iterator().get_next() for half in found["halves"]]
        assert session.run(fetches) == [3, 3, 3]
