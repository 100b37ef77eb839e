"""Detects a shuffle that was lost, or is much weaker than that of the old queues when full.

A lost shuffle makes the order predictable. Each measure of that scores a run near 0 where it
predicts no better than chance, and 1 where it always does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tf1compat._migrate.check.determinism import Traits
from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.mixing import is_much_weaker, separations
from tf1compat._migrate.check.ranks import Ranks, rank
from tf1compat._migrate.check.samples import Sample, combine

# Two files have only two orders, so it takes this many equal runs to rule out chance.
_EQUAL_RUNS = 24
_FEWEST_ROWS = 20

_Scores = tuple[list[float], list[float]]  # Of the old runs, and of the new.


def compare_shuffling(
    old: Sequence[Sample],
    new: Sequence[Sample],
    traits: Traits,
    tolerance: float,
    restart_new: Callable[[], Sample],
    unshuffled: Callable[[], Sample],
) -> Finding:
    """Whether the new order is still hard to predict in each way that the old one is.

    `unshuffled` runs the old pipeline without the effect of its shuffle queues.
    """
    fixed = [name for name in old[0].columns if name not in traits.random]
    if fixed and not traits.seeded_order and not _have_one_order(old, fixed):
        restarts = (restart_new() for _ in range(_EQUAL_RUNS - len(new)))
        if _have_one_order(new, fixed) and all(
            _have_one_order([new[0], run], fixed) for run in restarts
        ):
            return Finding("order", "different", "old shuffles; new has one order in every run")
    for meaning, (before, after) in _measures(old, new, fixed, traits, tolerance):
        became_certain = min(after) > 0.9 and max(before) < 0.65
        became_likely = max(before) < 0.2 and min(after) > max(before) + 0.25
        if became_certain or became_likely:
            scores = f"predictability {np.mean(before):.2f} in old, {np.mean(after):.2f} in new"
            return Finding("order", "different", f"old shuffles; in new, {meaning} ({scores})")
    if traits.pool >= _FEWEST_ROWS:
        arrivals = unshuffled() if fixed else None
        apart = [arrivals and separations(arrivals, runs, fixed) for runs in (old, new)]
        if detail := _weaker_mixing(old, new, apart, tolerance):
            advice = f"old's queues hold up to {traits.pool} rows"
            return Finding("order", "different", f"new shuffles much less: {detail}; {advice}")
        if all(apart):
            return Finding("order", "same", "no sign of a lost shuffle")
    if traits.seeded_order:
        return Finding("order", "unknown", "old's shuffle has a seed, which can hide its loss")
    if len(old[0]) < _FEWEST_ROWS and not fixed:
        return Finding("order", "unknown", "too few rows to tell whether they are shuffled")
    return Finding("order", "same", "no sign of a lost shuffle")


def _weaker_mixing(
    old: Sequence[Sample], new: Sequence[Sample], apart: Sequence[Any], tolerance: float
) -> str | None:
    """What shows that the new pool is much smaller: the `separations`, or else sorted values."""
    if all(apart) and is_much_weaker(*apart):
        before, after = map(np.mean, apart)
        return f"consecutive rows end up {before:.0f} places apart in old, {after:.0f} in new"
    if min(map(len, [*old, *new])) < _FEWEST_ROWS:
        return None
    ranks = rank([*old, *new], tolerance)
    for name in ranks[0]:
        steps = [np.abs(np.diff(_varying(run, name, ranks), axis=0)).mean(0) for run in ranks]
        for feature in np.transpose(steps):
            before, after = feature[: len(old)], feature[len(old) :]
            if is_much_weaker(before, after):
                factor = before.mean() / after.mean()
                return f"neighbours differ {factor:.0f} times as much in {name} in old"
    return None


def _have_one_order(runs: Sequence[Sample], names: Sequence[str]) -> bool:
    first = runs[0].keys(names)
    return all(np.array_equal(first, run.keys(names)) for run in runs[1:])


def _measures(
    old: Sequence[Sample],
    new: Sequence[Sample],
    fixed: Sequence[str],
    traits: Traits,
    tolerance: float,
) -> Iterator[tuple[str, _Scores]]:
    if min(map(len, [*old, *new])) < _FEWEST_ROWS:
        return
    ranks = rank([*old, *new], tolerance)
    sides = ranks[: len(old)], ranks[len(old) :]

    def each(score: Callable[..., float], before: Sequence, after: Sequence) -> _Scores:
        return [score(run) for run in before], [score(run) for run in after]

    def across(score: Callable[..., float], *groups: Sequence) -> _Scores:
        before, after = ([score(runs[i - 1], runs[i]) for i in range(len(runs))] for runs in groups)
        return before, after

    if fixed:
        keys = [[run.keys(fixed) for run in side] for side in (old, new)]
        yield "each epoch repeats the order of the last", each(_recurrence, *keys)
        if not traits.seeded_order:
            yield "rows keep their neighbours from run to run", across(_same_neighbours, *keys)
    for name in ranks[0]:
        values = [[_varying(run, name, ranks) for run in side] for side in sides]
        if values[0][0].size == 0:
            continue
        neighbours = each(lambda run: _closeness(run[1:], run[:-1]), *values)
        yield f"similar values of {name} come in a row", neighbours
        if not traits.seeded_order:
            yield f"{name} follows one course in every run", across(_closeness, *values)


def _varying(run: Ranks, name: str, runs: Sequence[Ranks]) -> np.ndarray:
    """The features of a component that tell rows apart in every run."""
    return run[name][:, np.min([other[name].std(0) for other in runs], axis=0) > 0.1]


def _closeness(first: np.ndarray, second: np.ndarray) -> float:
    """How much closer rows at the same position are than any two, in the most telling feature."""
    count = min(len(first), len(second))
    first, second = first[:count], second[:count]
    by_chance = np.mean(
        [np.abs(first - np.roll(second, shift, 0)).mean(0) for shift in _shifts(count)], 0
    )
    return float(np.max(1 - np.abs(first - second).mean(0) / np.maximum(by_chance, 1e-9)))


def _shifts(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:32]


def _triples(keys: np.ndarray) -> np.ndarray:
    return combine([keys[:-2], keys[1:-1], keys[2:]])


def _same_neighbours(first: np.ndarray, second: np.ndarray) -> float:
    """The share of a run's familiar rows that another run has between the same two rows."""
    familiar = np.isin(first[1:-1], second).sum()
    return float(
        np.isin(_triples(first), _triples(second)).sum() / max(familiar, _FEWEST_ROWS // 2)
    )


def _recurrence(keys: np.ndarray) -> float:
    """The share of a run's repeated rows that come between the same two rows as before."""
    repeats = len(keys) - 2 - len(np.unique(keys[1:-1]))
    return (len(keys) - 2 - len(np.unique(_triples(keys)))) / max(repeats, _FEWEST_ROWS // 2)
