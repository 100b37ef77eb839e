"""`Function.may_fail` is False only where no argument can cause an error."""

import dataclasses

import pytest
import tensorflow as tf

from tf1compat._compiler.passes.vectorize.tracer import ChunkTracer
from tf1compat._graph.function import Function
from tf1compat._graph.splitting import Splitter


def traced(body, *shapes, dtype=tf.float32):
    specs = tuple(tf.TensorSpec(shape, dtype) for shape in shapes)
    return Function.trace(lambda *arguments: [body(*arguments)], specs)


def test_adding_noise_cannot_fail_for_a_row_or_for_a_chunk():
    def add_noise(patch):
        clean = tf.image.convert_image_dtype(patch, tf.float32)
        noisy = clean + tf.random_uniform([]) * tf.random_normal(tf.shape(clean))
        return tf.ensure_shape(noisy - clean, [4, 4, 3])

    row = traced(add_noise, [4, 4, 3], dtype=tf.uint8)
    assert not row.may_fail
    assert not ChunkTracer(row, Splitter(row), aligned=True, pads=False).trace().may_fail


def test_casting_and_scaling_cannot_fail_for_any_shape():
    assert not traced(lambda x: tf.to_float(x) / 255, None, dtype=tf.uint8).may_fail


def test_only_chunks_are_known_to_be_equally_long():
    function = traced(tf.add, [None, 2], [None, 2])
    assert function.may_fail
    assert not dataclasses.replace(function, takes_chunks=True).may_fail


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        (lambda x: 7 // x, []),
        (lambda x: x**x, []),
        (lambda x: tf.gather([1, 2], x), []),
        (lambda x: tf.random_normal(x), [2]),
        (lambda x: tf.reshape(x, [4]), [None]),
        (lambda x: tf.reshape(x, [-1, 4]), [None, 2]),
        (lambda x: tf.ensure_shape(x, [4]), [None]),
        (lambda x: x + tf.ones([5, 2], tf.int32), [None, 2]),
        (lambda x: x + tf.ones([2], tf.int32), [None]),
        (lambda x: tf.squeeze(x, 0), [None]),
        (lambda x: tf.py_func(abs, [x], tf.int32), []),
        (lambda x: tf.tuple([x], control_inputs=[tf.Assert(x > 0, [x])])[0], []),
    ],
)
def test_an_op_that_checks_its_input_may_fail(body, shape):
    assert traced(body, shape, dtype=tf.int32).may_fail
