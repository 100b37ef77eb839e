"""The argument checks and conversions that the modules of this package share."""

from __future__ import annotations

import numbers
from typing import Any

import tensorflow.compat.v2 as tf

# A random op's `seed` and `seed2` attributes: TF1's graph seed and op seed.
Seeds = tuple[int, int]

# AutoGraph would spend longer converting our functions than the rest of a compilation takes.
as_written = tf.autograph.experimental.do_not_convert


def seeds_for(seed: int | None) -> Seeds | None:
    """The pair that a TF1 op built now with this `seed` would get, or None if it is unseeded."""
    first, second = tf.compat.v1.get_seed(seed)
    return None if first is None else (first, second)


def seed_from(seeds: Seeds) -> int:
    """One seed for the pair, as `Dataset.shuffle` takes it."""
    return hash(seeds) % 2**31


def repeated(value: Any) -> tf.data.Dataset:
    """An endless dataset of one value."""
    return tf.data.Dataset.from_tensors(value).repeat()


def check_positive(name: str, value: Any) -> None:
    """Raises unless the argument is an integer above 0."""
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) <= 0:
        raise ValueError(f"{name} must be > 0, not {value}")


def check_dataset(name: str, value: Any) -> None:
    """Raises where a tensor or a queue was passed, as TF1 would have expected."""
    if not isinstance(value, tf.data.Dataset):
        raise TypeError(
            f"{name} must be a tf.data.Dataset, not {type(value).__name__}. "
            "To turn TF1 queue code into a dataset, use tf1compat.to_dataset."
        )
