"""Detects a shuffle that mixes much less than the old queues did when they were full."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf1compat._migrate.check.samples import Sample

# Pools that differ by a smaller factor mix about equally well.
_MUCH_WEAKER = 3
_FEWEST_PAIRS = 30
_FEWEST_RUNS = 3
_MOST_REPEATS = 0.1


def is_much_weaker(old: Sequence[float], new: Sequence[float]) -> bool:
    """Whether every old run mixed several times as much as every new one."""
    return min(old) > _MUCH_WEAKER * max(new)


def separations(
    unshuffled: Sample, runs: Sequence[Sample], names: Sequence[str]
) -> list[float] | None:
    """For each run, how far apart it typically puts two rows that arrive one after the other.

    That is about two thirds of the size of its pool, whatever the data and the order of the files.

    Returns:
        None if the components `names` do not tell rows apart, or few runs share enough rows.
    """
    arrivals = _until_repeated(unshuffled.keys(names))
    medians = []
    for run in runs:
        keys, places = np.unique(run.keys(names), return_index=True)
        found = np.minimum(np.searchsorted(keys, arrivals), len(keys) - 1)
        distances = np.abs(np.diff(np.where(keys[found] == arrivals, places[found], np.nan)))
        distances = distances[distances > 0]
        if len(distances) >= _FEWEST_PAIRS:
            medians.append(float(np.median(distances)))
    return medians if len(medians) >= _FEWEST_RUNS else None


def _until_repeated(keys: np.ndarray) -> np.ndarray:
    """The keys up to where repeats become common, as they do in a second epoch."""
    is_repeat = np.ones(len(keys), bool)
    is_repeat[np.unique(keys, return_index=True)[1]] = False
    too_many = np.cumsum(is_repeat) > _MOST_REPEATS * np.arange(len(keys)) + 1
    return keys[: np.argmax(too_many)] if too_many.any() else keys
