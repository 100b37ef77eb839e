"""Compares values that differ from run to run.

The rows of one run are not independent: they may all come from one file, or from one class. So each
side is restarted several times, and the runs are the observations. Each measure gives a number for
each row, and counts as different only if its averages set the two groups of runs far apart.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from tf1compat._migrate.check import rows
from tf1compat._migrate.check.determinism import PipelineInfo
from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.ranks import Ranks, rank
from tf1compat._migrate.check.samples import FEATURES, Sample, combine, halves

# With eight runs a side, chance passes either limit about once in a million measures.
_RUN_ERRORS = 8
_ROW_ERRORS = 5.5
# Measures span about 0 to 1. Smaller gaps can come from rounding alone.
_SMALLEST_GAP = 0.01
_BINS = 8
_MOST_PAIRS = 60

# A number for each row of each run, and what a difference in those numbers means.
_Measure = tuple[Sequence[np.ndarray], str]


def compare_distributions(
    reference: Sample, runs: Sequence[Sample], info: PipelineInfo, tolerance: float
) -> Finding:
    """Whether the old and new `runs` look alike, with pairings learnt from the old `reference`."""
    old, new = halves(runs)
    reference_ranks, *ranks = rank([reference, *runs], tolerance)
    # With a seed, every run repeats the same draws and adds no evidence.
    replays = info.seeded or _replays(new, info)
    measures = itertools.chain(
        _of_components(runs, ranks),
        _of_pairs(reference, reference_ranks, runs, ranks, info, replays),
        _of_known_rows(reference, runs, info, tolerance),
    )
    is_cut = not (reference.ended and all(run.ended for run in runs))
    for values, meaning in measures:
        if _differs(values, replays, may_drift=is_cut and not info.ordered):
            return Finding("distribution", "different", meaning)
    detail = f"{len(old)} runs a side, of {len(old[0])} rows each, look alike"
    return Finding("distribution", "same", detail)


def _replays(runs: Sequence[Sample], info: PipelineInfo) -> bool:
    names = sorted(info.random) or list(runs[0].columns)
    first, second = (run.keys(names) for run in runs[:2])
    return np.array_equal(first, second)


def _differs(values: Sequence[np.ndarray], replays: bool, may_drift: bool) -> bool:
    sides, count = halves(values), len(values) // 2
    means = [np.array([run.mean() for run in side]) for side in sides]
    if means[0].min() <= means[1].max() and means[1].min() <= means[0].max():
        return False
    run_error = np.sqrt(sum(side.var(ddof=1) for side in means) / count)
    row_error = np.sqrt(sum(np.concatenate(side).var() / len(side[0]) for side in sides))
    if not replays:
        row_error /= np.sqrt(count)
    limit = max(_RUN_ERRORS * run_error, _ROW_ERRORS * row_error, _SMALLEST_GAP)
    if may_drift:
        # A larger buffer reaches further into sorted data, by no more than a run itself drifts.
        limit += max(abs(np.mean([_drift(run) for run in side])) for side in sides)
    return bool(abs(means[0].mean() - means[1].mean()) > limit)


def _drift(values: np.ndarray) -> float:
    half = len(values) // 2
    return values[half:].mean() - values[:half].mean() if half else 0.0


def _of_components(runs: Sequence[Sample], ranks: Sequence[Ranks]) -> Iterator[_Measure]:
    """The level and the spread of each feature."""
    for name, (index, feature) in itertools.product(ranks[0], enumerate(FEATURES)):
        raw = [run.columns[name].features[:, index] for run in runs]
        old, new = (_range(np.concatenate(side)) for side in halves(raw))
        meaning = f"the {feature} of a row's {name} is {old} in old, {new} in new"
        levels = [run[name][:, index] for run in ranks]
        yield levels, meaning
        yield [2 * np.abs(level - 0.5) for level in levels], meaning


def _range(values: np.ndarray) -> str:
    return f"{values.mean():.4g} +/- {values.std():.2g}"


def _of_pairs(
    reference: Sample,
    reference_ranks: Ranks,
    runs: Sequence[Sample],
    ranks: Sequence[Ranks],
    info: PipelineInfo,
    replays: bool,
) -> Iterator[_Measure]:
    """How well one component of a row predicts another, by what the reference run shows."""
    # A rare key predicts its own row, which a seed brings back in old runs only.
    fewest = 20 if replays else 1
    names = sorted(reference_ranks, key=info.random.__contains__)
    pairs = sorted(itertools.permutations(names, 2), key=lambda pair: pair[1] not in info.random)
    for cause, effect in pairs[:_MOST_PAIRS]:
        meaning = f"{cause} and {effect} are not paired as in old"
        for is_whole in (False,) if cause in info.random else (True, False):
            known, *keys = (_keys(r[cause], is_whole) for r in (reference_ranks, *ranks))
            errors = _prediction_errors(
                known, reference_ranks[effect], keys, [r[effect] for r in ranks], fewest
            )
            for index in range(len(FEATURES)):
                yield [error[:, index] for error in errors], meaning
        if cause < effect:
            yield [_cosine(run, cause, effect) for run in runs], meaning


def _keys(ranks: np.ndarray, is_whole: bool) -> np.ndarray:
    """Sorts rows into groups: by all their features, or coarsely by their mean."""
    if is_whole:
        return combine(list((ranks.T * 2**30).astype(np.int64)))
    return (ranks[:, 0] * _BINS).astype(np.int64)


def _prediction_errors(
    known_keys: np.ndarray,
    known: np.ndarray,
    keys: Sequence[np.ndarray],
    actual: Sequence[np.ndarray],
    fewest: int,
) -> list[np.ndarray]:
    groups, inverse, counts = np.unique(known_keys, return_inverse=True, return_counts=True)
    means = np.zeros((len(groups), known.shape[1]))
    np.add.at(means, inverse, known / counts[inverse, None])
    errors = []
    for run_keys, values in zip(keys, actual, strict=True):
        group = np.searchsorted(groups, run_keys).clip(max=len(groups) - 1)
        is_known = (groups[group] == run_keys) & (counts[group] >= fewest)
        errors.append(np.abs(values - np.where(is_known[:, None], means[group], 0.5)))
    return errors


def _cosine(run: Sample, first: str, second: str) -> np.ndarray:
    """The cosine between two components, such as a noisy picture and its noise."""
    a, b = run.columns[first].sketches, run.columns[second].sketches
    return (a * b).sum(1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1) + 1e-30)


def _of_known_rows(
    reference: Sample, runs: Sequence[Sample], info: PipelineInfo, tolerance: float
) -> Iterator[_Measure]:
    """Whether a row's fixed values are in the reference run too."""
    names = info.fixed(reference.columns)
    if not names or info.seeded:
        return
    known = [1.0 - rows.unmatched(reference, run, names, tolerance, reuse=True) for run in runs]
    old, new = (np.concatenate(side).mean() for side in halves(known))
    if new < old:
        yield known, f"{old:.0%} of old's rows recur in another old run, {new:.0%} of new's"
