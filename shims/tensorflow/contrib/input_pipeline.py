"""`tf.contrib.input_pipeline`: a position in a list of strings, which workers can share."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = ["obtain_next", "seek_next"]


def obtain_next(string_list_tensor: Any, counter: Any) -> tf.Tensor:
    """Moves the int64 variable `counter` one place on, round the list, and returns that string."""
    length = tf.size(string_list_tensor, out_type=tf.int64)
    # Unlike `assign_add`, CountUpTo gives each of several threads a value of its own.
    position = tf.count_up_to(counter, tf.int64.max) + 1
    has_wrapped = (position > 0) & tf.equal(position % length, 0)
    rewind = tf.assign_sub(counter, length * tf.cast(has_wrapped, tf.int64), use_locking=True)
    with tf.control_dependencies([rewind]):
        return tf.gather(string_list_tensor, position % length)


def seek_next(
    string_list: Sequence[Any],
    shuffle: bool = False,
    seed: int | None = None,
    num_epochs: int | None = None,
) -> tf.Tensor:
    """A tensor that gives the next string each time it runs, or OutOfRange after `num_epochs`.

    The list and the position are global variables, so checkpoints keep them. `shuffle` orders each
    epoch afresh; with no `num_epochs`, one order repeats.
    """
    generator = random.Random(seed) if seed else random
    strings, epoch = [], list(string_list)
    for _ in range(num_epochs or 1):
        if shuffle:
            generator.shuffle(epoch)
        strings += epoch

    def variable(name: str, value: Any, dtype: tf.DType) -> tf.Variable:
        initial = tf.constant(value, dtype)
        return tf.get_variable(f"obtain_next_{name}", None, dtype, initial, trainable=False)

    with tf.variable_scope("obtain_next"):
        counter = variable("counter", -1, tf.int64)
        with tf.colocate_with(counter):
            listed = variable("expanded_list", strings, tf.string)
        limits = []
        if num_epochs:
            limits.append(variable("filename_counter", 0, tf.int64).count_up_to(len(strings)))
        with tf.control_dependencies(limits):
            return obtain_next(listed, counter)


_NAME = "tensorflow.contrib.input_pipeline"
SHIMS = [
    Package(_NAME, [__name__], "tf.data.Dataset.shard"),
    Package(f"{_NAME}.python.ops.input_pipeline_ops", [__name__], "tf.data.Dataset.shard"),
]
