"""`contrib.data`."""

import tempfile

import numpy as np
import tensorflow as tf

from tests.parity.shims.results import evaluate, outcome


def rows(dataset):
    iterator, found = tf.data.make_initializable_iterator(dataset), []
    row = iterator.get_next()
    with tf.Session() as session:
        session.run(iterator.initializer)
        try:
            while True:
                found.append(session.run(row))
        except tf.errors.OpError as error:
            return found, type(error).__name__


def sliding_windows():
    slide = tf.contrib.data.sliding_window_batch
    numbers = tf.data.Dataset.range(6).map(lambda n: {"n": n, "pair": (n, -n)})
    windows = [slide(3), slide(2, 3), slide(2, window_shift=2, window_stride=3)]
    shape = tf.data.get_output_shapes(numbers.apply(slide(3)))["n"].as_list()
    return [rows(numbers.apply(each)) for each in windows], shape, outcome(slide, 2, 1, 1)


def asserted_shapes():
    expect = tf.contrib.data.assert_element_shape
    growing = tf.data.Dataset.range(2, 4).map(lambda n: (tf.ones([n, 1]), n))
    checked = growing.apply(expect((tf.TensorShape([2, None]), tf.TensorShape([]))))
    wrong = expect((tf.TensorShape([2, 2]), tf.TensorShape([])))
    shape = tf.data.get_output_shapes(checked)[0].as_list()
    return rows(checked), shape, outcome(growing.apply, wrong)


def reduced():
    data = tf.contrib.data
    reducer = data.Reducer(lambda _: np.int64(1), lambda total, n: total + n, lambda total: -total)
    return evaluate(data.reduce_dataset(tf.data.Dataset.range(5), reducer))


def features_from_files():
    data, spec = tf.contrib.data, {"n": tf.FixedLenFeature([], tf.int64)}
    with tempfile.TemporaryDirectory() as folder:
        with tf.io.TFRecordWriter(folder + "/records") as writer:
            for n in range(3):
                example = tf.train.Example()
                example.features.feature["n"].int64_list.value.append(n)
                writer.write(example.SerializeToString())
        batch = data.read_batch_features(folder + "/rec*", 4, spec, randomize_input=False)
        return evaluate(batch)


COMPUTATIONS = [sliding_windows, asserted_shapes, reduced, features_from_files]
