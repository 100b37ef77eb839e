"""Datasets that raise in the middle, and a consumer that goes on to the end."""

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
