"""Consumers of datasets, and a dataset that raises in the middle."""

import numpy as np
import tensorflow as tf


def failing_at(bad, numbers):
    def check(number):
        with tf.control_dependencies([tf.debugging.Assert(number != bad, ["bad row"])]):
            return tf.identity(number)

    return numbers.map(check)


def past_errors(dataset):
    """The elements as lists, and how many errors came between them."""
    iterator, elements, errors = iter(dataset), [], 0
    while True:
        try:
            elements.append(next(iterator).numpy().tolist())
        except tf.errors.InvalidArgumentError:
            errors += 1
        except StopIteration:
            return elements, errors


def rows(dataset):
    return tf.nest.map_structure(
        lambda x: np.asarray(x).tolist(), list(dataset.as_numpy_iterator())
    )


def records(reader, names, **options):
    options_without_read_ahead = tf.data.Options()
    options_without_read_ahead.experimental_optimization.inject_prefetch = False
    options_without_read_ahead.experimental_optimization.map_parallelization = False
    dataset = reader.read(tf.data.Dataset.from_tensor_slices(names), **options)
    return dataset.with_options(options_without_read_ahead).as_numpy_iterator()


def order_of(dataset):
    return np.concatenate(list(dataset.batch(10**5).as_numpy_iterator()))
