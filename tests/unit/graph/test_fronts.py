"""A front holds the costly work that one key decides, and ends where its results are smallest."""

import pytest
import tensorflow as tf

from tf1compat._graph import fronts
from tf1compat._graph.function import Function

NAME = tf.TensorSpec([], tf.string)


def split(body, *specs):
    return fronts.split(Function.trace(lambda *row: [body(*row)], specs or (NAME,)))


def load(name):
    return tf.image.decode_jpeg(tf.read_file(name), 3)


def resize(image, size=(50, 50)):
    return tf.image.resize_images(image, size)


def stored(body, *specs):
    (front,) = split(body, *specs).fronts
    return [(t.dtype, t.shape.as_list()[-3:]) for t in front.function.outputs if t.shape.rank > 2]


def test_pixels_are_stored_before_they_are_widened():
    assert stored(lambda name: tf.to_float(load(name)) / 255) == [(tf.uint8, [None, None, 3])]


def test_pixels_are_stored_after_they_are_cropped_and_narrowed():
    def body(name):
        return tf.cast(resize(load(name))[:20, :20] * 0.5, tf.uint8)

    assert stored(body) == [(tf.uint8, [20, 20, 3])]


def test_a_picture_with_two_uses_is_stored_once():
    def body(name):
        image = resize(load(name))
        return image * 2 + tf.image.random_flip_left_right(image)

    assert stored(body) == [(tf.float32, [50, 50, 3])]


def from_table():
    return tf.lookup.experimental.DenseHashTable(tf.int64, tf.int32, 50, -1, -2).lookup(
        tf.constant(1, tf.int64)
    )


@pytest.mark.parametrize(
    "side",
    [
        lambda: tf.random_uniform([], 50, 60, tf.int32),
        lambda: tf.Variable(50, use_resource=False) + 0,
        lambda: tf.Variable(50, use_resource=True) + 0,
        lambda: tf.reshape(tf.py_func(int, [], tf.int32, stateful=False), []),
        lambda: tf.size(tf.matching_files("*")),
        lambda: tf.size(tf.nn.fractional_max_pool(tf.ones([1, 9, 9, 1]), [1, 2, 2, 1])[1]),
        from_table,
    ],
)
def test_nothing_that_may_vary_is_stored(side):
    assert stored(lambda name: resize(load(name), [side(), 50])) == [(tf.uint8, [None, None, 3])]


def test_a_decode_inside_a_cond_is_stored_unless_chance_picks_the_branch():
    def either(name, is_first):
        return tf.cond(is_first, lambda: load(name), lambda: load(name + ".jpg"))

    assert stored(lambda name: either(name, tf.equal(name, "a"))) == [(tf.uint8, [None, None, 3])]
    assert split(lambda name: either(name, tf.random_uniform([]) < 0.5)) is None


def test_a_path_that_is_joined_from_two_arguments_is_the_key():
    (front,) = split(lambda *parts: load(tf.strings.join(parts)), NAME, NAME).fronts
    assert front.key.outputs[0].op.type == "StringJoin"


def test_cheap_work_has_no_front():
    assert split(lambda line: tf.decode_csv(line, [[0.0]])[0]) is None
    tiny = split(lambda raw: resize(tf.reshape(tf.decode_raw(raw, tf.uint8), [4, 4, 1]), [8, 8]))
    assert tiny is None


def test_fronts_are_alike_only_if_their_ops_are():
    def signature(size, scope):
        def body(name):
            with tf.name_scope(scope):
                return resize(load(name), size)

        return split(body).fronts[0].signature

    assert signature([50, 50], "a") == signature([50, 50], "b") != signature([50, 51], "a")
