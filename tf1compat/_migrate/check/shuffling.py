"""Detects a shuffle that was lost, or is much weaker than that of the old queues when full.

A lost shuffle makes the order predictable. Each measure of that scores a run near 0 where it
predicts no better than chance, and 1 where it always does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tf1compat._migrate.check.determinism import PipelineInfo
from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.ranks import Ranks, rank
from tf1compat._migrate.check.samples import Sample, combine, halves

# Two files have only two orders, so it takes this many equal runs to rule out chance.
_EQUAL_RUNS = 24
_FEWEST_ROWS = 20
# Buffers whose sizes differ by a smaller factor mix about equally well.
_MUCH_WEAKER = 3
_FEWEST_PAIRS = 30
_FEWEST_RUNS = 3
_MOST_REPEATS = 0.1


def compare_shuffling(
    runs: Sequence[Sample],
    info: PipelineInfo,
    tolerance: float,
    restart_new: Callable[[], Sample],
    unshuffled: Callable[[], Sample],
) -> Finding:
    """Whether the new order is still hard to predict in each way that the old one is.

    `runs` holds the old runs, then the new. `restart_new` makes one more new run, and `unshuffled`
    an old one without the effect of the shuffle queues.
    """
    old, new = halves(runs)
    fixed = info.fixed(old[0].columns)
    if fixed and not info.seeded_order and not _have_one_order(old, fixed):
        restarts = (restart_new() for _ in range(_EQUAL_RUNS - len(new)))
        if _have_one_order(new, fixed) and all(
            _have_one_order([new[0], run], fixed) for run in restarts
        ):
            return Finding("order", "different", "old shuffles; new has one order in every run")
    ranks = rank(runs, tolerance) if min(map(len, runs)) >= _FEWEST_ROWS else []
    for meaning, scores in _predictability(runs, ranks, fixed, info) if ranks else ():
        before, after = halves(scores)
        became_certain = min(after) > 0.9 and max(before) < 0.65
        became_likely = max(before) < 0.2 and min(after) > max(before) + 0.25
        if became_certain or became_likely:
            figures = f"predictability {np.mean(before):.2f} in old, {np.mean(after):.2f} in new"
            return Finding("order", "different", f"old shuffles; in new, {meaning} ({figures})")
    if info.capacity >= _FEWEST_ROWS:
        arrivals = unshuffled() if fixed else None
        apart = [_separations(arrivals, side, fixed) if arrivals else [] for side in (old, new)]
        if detail := _weaker_mixing(apart, ranks):
            advice = f"old's queues hold up to {info.capacity} rows"
            return Finding("order", "different", f"new shuffles much less: {detail}; {advice}")
        if all(apart):
            return Finding("order", "same", "no sign of a lost shuffle")
    if info.seeded_order:
        return Finding("order", "unknown", "old's shuffle has a seed, which can hide its loss")
    if len(old[0]) < _FEWEST_ROWS and not fixed:
        return Finding("order", "unknown", "too few rows to tell whether they are shuffled")
    return Finding("order", "same", "no sign of a lost shuffle")


def _weaker_mixing(apart: Sequence[Sequence[float]], ranks: Sequence[Ranks]) -> str | None:
    """Evidence of a much smaller buffer: the `_separations`, or else similar neighbours."""
    if all(apart) and _is_much_weaker(*apart):
        before, after = map(np.mean, apart)
        return f"consecutive rows end up {before:.0f} places apart in old, {after:.0f} in new"
    for name in ranks[0] if ranks else ():
        steps = [np.abs(np.diff(_varying(run, name, ranks), axis=0)).mean(0) for run in ranks]
        for feature in np.transpose(steps):
            old, new = halves(feature)
            if _is_much_weaker(old, new):
                factor = np.mean(old) / np.mean(new)
                return f"neighbours differ {factor:.0f} times as much in {name} in old"
    return None


def _is_much_weaker(old: Sequence[float], new: Sequence[float]) -> bool:
    """Whether every old run mixed several times as much as every new one."""
    return min(old) > _MUCH_WEAKER * max(new)


def _separations(unshuffled: Sample, runs: Sequence[Sample], names: Sequence[str]) -> list[float]:
    """For each run, how far apart it typically puts two rows that arrive one after the other.

    That is about two thirds of the size of its buffer, whatever the data and the file order.
    The list is empty if `names` do not tell rows apart, or few runs share enough rows.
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
    return medians if len(medians) >= _FEWEST_RUNS else []


def _until_repeated(keys: np.ndarray) -> np.ndarray:
    """The keys up to where repeats become common, as they do in a second epoch."""
    is_repeat = np.ones(len(keys), bool)
    is_repeat[np.unique(keys, return_index=True)[1]] = False
    too_many = np.cumsum(is_repeat) > _MOST_REPEATS * np.arange(len(keys)) + 1
    return keys[: np.argmax(too_many)] if too_many.any() else keys


def _have_one_order(runs: Sequence[Sample], names: Sequence[str]) -> bool:
    first = runs[0].keys(names)
    return all(np.array_equal(first, run.keys(names)) for run in runs[1:])


def _predictability(
    runs: Sequence[Sample], ranks: Sequence[Ranks], fixed: Sequence[str], info: PipelineInfo
) -> Iterator[tuple[str, list[float]]]:
    """Each way in which an order may be predictable, with a score for each run."""

    def across(score: Callable[..., float], values: Sequence[np.ndarray]) -> list[float]:
        return [score(side[i - 1], run) for side in halves(values) for i, run in enumerate(side)]

    if fixed:
        keys = [run.keys(fixed) for run in runs]
        yield "each epoch repeats the order of the last", list(map(_recurrence, keys))
        if not info.seeded_order:
            yield "rows keep their neighbours from run to run", across(_same_neighbours, keys)
    for name in ranks[0]:
        values = [_varying(run, name, ranks) for run in ranks]
        if values[0].size == 0:
            continue
        neighbours = [_closeness(run[1:], run[:-1]) for run in values]
        yield f"similar values of {name} come in a row", neighbours
        if not info.seeded_order:
            yield f"{name} follows one course in every run", across(_closeness, values)


def _varying(run: Ranks, name: str, runs: Sequence[Ranks]) -> np.ndarray:
    """The features of a component that tell rows apart in every run."""
    return run[name][:, np.min([other[name].std(0) for other in runs], axis=0) > 0.1]


def _closeness(first: np.ndarray, second: np.ndarray) -> float:
    """How much closer rows at one position are than any two rows, in the closest feature."""
    count = min(len(first), len(second))
    first, second = first[:count], second[:count]
    shifts = np.random.default_rng(0).permutation(count)[:32]
    by_chance = np.mean([np.abs(first - np.roll(second, s, 0)).mean(0) for s in shifts], 0)
    return float(np.max(1 - np.abs(first - second).mean(0) / np.maximum(by_chance, 1e-9)))


def _triples(keys: np.ndarray) -> np.ndarray:
    return combine([keys[:-2], keys[1:-1], keys[2:]])


def _same_neighbours(first: np.ndarray, second: np.ndarray) -> float:
    """Of the rows that two runs share, the part that lies between the same two rows in both."""
    shared = max(np.isin(first[1:-1], second).sum(), _FEWEST_ROWS // 2)
    return float(np.isin(_triples(first), _triples(second)).sum() / shared)


def _recurrence(keys: np.ndarray) -> float:
    """The share of a run's repeated rows that come between the same two rows as before."""
    repeats = len(keys) - 2 - len(np.unique(keys[1:-1]))
    return (len(keys) - 2 - len(np.unique(_triples(keys)))) / max(repeats, _FEWEST_ROWS // 2)
