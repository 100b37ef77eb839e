"""Preprocessing for generated networks. Each step takes and gives an int32 scalar."""

import math

import tensorflow as tf

EXTREMES = [math.nan, math.inf, -math.inf, -0.0, 3e9, -1.5, 300.7]


def _extreme(x):
    return tf.gather(EXTREMES, x % len(EXTREMES))


def _digest(number):
    """An integer that tells floats apart, and that is the same for every NaN."""
    return tf.bitcast(tf.where(tf.is_nan(number), 0.125, number), tf.int32) // 4096


def _look_up(x):
    entries = tf.lookup.KeyValueTensorInitializer([0, 1, 3], [5, 8, 13], tf.int64, tf.int64)
    return x + tf.to_int32(tf.lookup.StaticHashTable(entries, -1).lookup(tf.to_int64(x % 5)))


def _resized(x):
    """Work that the cache keeps."""
    pixels = tf.reshape(tf.to_float(x % 50 + tf.range(4)), [2, 2, 1])
    return x + tf.to_int32(tf.image.resize_images(pixels, [150, 150])[x % 7, 20, 0])


STEPS = {
    "affine": lambda x: 3 * x + 1,
    "floats": lambda x: tf.to_int32(tf.to_float(x) / 3 * 7 + 0.5),
    "text": lambda x: tf.string_to_number(tf.as_string(x), tf.int32),
    "cond": lambda x: tf.cond(x % 2 > 0, lambda: x + 1, lambda: x * 2),
    "guarded": lambda x: tf.cond(x % 3 > 0, lambda: x // (x % 3), lambda: x),
    "loop": lambda x: tf.while_loop(lambda y: y % 4 > 0, lambda y: y + 1, [x]),
    "python": lambda x: tf.reshape(tf.py_func(lambda v: v, [x], tf.int32), []),
    "gather": lambda x: x + tf.gather(tf.range(5000), x % 7),
    "window": lambda x: tf.reduce_max(tf.slice(x + tf.range(6), [x % 3], [2])),
    "stack": lambda x: tf.reduce_sum(tf.reverse(tf.stack([x, x, 1]), [0])[1:]),
    "variable": lambda x: x + tf.Variable(2),
    "resource": lambda x: x + tf.gather(tf.Variable([4, 9], use_resource=True), x % 2),
    "table": _look_up,
    "resized": _resized,
    "to_byte": lambda x: x + tf.to_int32(tf.cast(tf.to_float(x % 99) * 37.5 - 300, tf.uint8)),
    "to_int": lambda x: x + tf.to_int32(_extreme(x)) // 4096,
    "maximum": lambda x: x + _digest(tf.maximum(_extreme(x), _extreme(x // 2))),
    "divide": lambda x: x + _digest(_extreme(x) / _extreme(x // 2)),
    "argmax": lambda x: x + tf.to_int32(tf.argmax(_extreme(x + tf.range(3)))),
    "empty": lambda x: x + _digest(tf.reduce_mean(tf.to_float(tf.range(x % 3)))),
}


def _raise_in_python(x, is_bad):
    def check(value, is_bad):
        if is_bad:
            raise RuntimeError("a bad row")
        return value

    return tf.reshape(tf.py_func(check, [x, is_bad], tf.int32), [])


def _assert(x, is_bad):
    with tf.control_dependencies([tf.Assert(~is_bad, [x])]):
        return tf.identity(x)


# These also take whether to fail.
FAILING_STEPS = {
    "py_func": _raise_in_python,
    "assert": _assert,
    "index": lambda x, is_bad: x + tf.gather([0], tf.to_int32(is_bad)),
}
