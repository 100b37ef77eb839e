"""TF1's input producers: a list, repeated for some epochs and reshuffled for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat.data._arguments import (
    Seeds,
    as_written,
    check_positive,
    repeated,
    seeds_for,
)

FOREVER = 2**62
PHILOX = 1


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> tf.data.Dataset:
    """Produces the rows of a tensor, epoch after epoch.

    Args:
        input_tensor: Rows, along the first axis.
        element_shape: The shape of a row, where `input_tensor` does not show it.
        num_epochs: How often each row is produced. None repeats for ever.
        shuffle: Whether each epoch is a fresh permutation. Epochs never mix.
        seed: Gives the exact order that TF1 gave for this seed.
        capacity: How many rows are produced ahead.

    Returns:
        The rows, one by one.
    """
    check_positive("capacity", capacity)
    if num_epochs is not None:
        check_positive("num_epochs", num_epochs)
    rows = tf.convert_to_tensor(input_tensor)
    if element_shape is not None:
        rows = tf.ensure_shape(rows, tf.TensorShape([None]).concatenate(element_shape))
    if rows.shape.rank == 0:
        raise ValueError("input_tensor must be a list of rows, not a scalar")
    if rows.shape.rank and rows.shape.as_list()[0] == 0:
        raise ValueError("input_tensor has no rows")
    numbers = tf.data.Dataset.range(num_epochs) if num_epochs else _endless()
    return epochs(rows, numbers, shuffle, seeds_for(seed)).unbatch().prefetch(capacity)


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> tf.data.Dataset:
    """Produces strings, usually file names, epoch after epoch.

    Args:
        string_tensor: A list of strings, which must not be empty.
        num_epochs, shuffle, seed, capacity: As in `input_producer`.

    Returns:
        Scalar strings.
    """
    strings = tf.convert_to_tensor(string_tensor, tf.string)
    if strings.shape.num_elements() == 0:
        raise ValueError("string_input_producer got no strings. Did a file pattern match nothing?")
    return input_producer(strings, [], num_epochs, shuffle, seed, capacity)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> tf.data.Dataset:
    """Produces the integers from 0, epoch after epoch.

    Args:
        limit: The first integer that is left out.
        num_epochs, shuffle, seed, capacity: As in `input_producer`.

    Returns:
        Scalar integers.
    """
    return input_producer(tf.range(limit), [], num_epochs, shuffle, seed, capacity)


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
) -> tf.data.Dataset:
    """Produces the rows of several tensors together, epoch after epoch.

    Args:
        tensor_list: Tensors with rows along their first axes. The first sets the number of rows.
        num_epochs, shuffle, seed, capacity: As in `input_producer`.

    Returns:
        Tuples that hold the same row of each tensor.
    """
    tensors = [tf.convert_to_tensor(tensor) for tensor in tensor_list]
    if not tensors:
        raise ValueError("tensor_list must hold at least one tensor")
    indices = range_input_producer(tf.shape(tensors[0])[0], num_epochs, shuffle, seed, capacity)
    return indices.map(as_written(lambda i: tuple(tf.gather(tensor, i) for tensor in tensors)))


def epochs(
    rows: tf.Tensor,
    numbers: tf.data.Dataset,
    shuffle: bool,
    seeds: Seeds | None,
    entropy: int | None = None,
) -> tf.data.Dataset:
    """All of `rows` once for each of the epoch `numbers`, which count from 0.

    Without `seeds`, every iterator draws new orders, from `entropy` if that is given.
    """
    if not shuffle:
        return numbers.map(as_written(lambda _: rows))
    if seeds is not None:
        return numbers.map(as_written(lambda epoch: permute(rows, seeds, epoch)))
    return tf.data.Dataset.zip((numbers, draws(entropy))).map(
        as_written(lambda epoch, draw: permute(rows, (draw, 0), epoch))
    )


def draws(entropy: int | None) -> tf.data.Dataset:
    """Endless random integers, which differ from one iterator to the next."""
    is_tf2 = tf.compat.v1.executing_eagerly_outside_functions()
    return tf.data.Dataset.random(entropy, rerandomize_each_iteration=is_tf2)


def permute(rows: tf.Tensor, seeds: Sequence[Any], call: Any) -> tf.Tensor:
    """What a seeded `tf.random_shuffle(rows)` returns the `call`th time that it runs.

    The op takes one 32-bit sample for each row but the last, from a Philox generator that moves on
    in steps of four samples. Computing its position leaves no state for a checkpoint to miss.
    """
    steps_per_call = (tf.shape(rows, tf.int64)[0] + 2) // 4
    key, high = (tf.cast(tf.convert_to_tensor(seed, tf.int64), tf.uint64) for seed in seeds)
    counter = tf.stack([tf.cast(call * steps_per_call, tf.uint64), high])
    shuffled = tf.raw_ops.StatelessShuffle(value=rows, key=[key], counter=counter, alg=PHILOX)
    shuffled.set_shape(rows.shape)
    return shuffled


def _endless() -> tf.data.Dataset:
    """0, 1, 2 and so on, as a dataset that knows it has no end."""
    return repeated(0).enumerate().map(as_written(lambda n, _: n))
