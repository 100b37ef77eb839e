"""Compares values that TF1 fixes: row by row, as multisets, or as sets."""

from __future__ import annotations

import collections
from collections.abc import Sequence

import numpy as np

from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.samples import Sample, combine


def compare_in_order(old: Sample, new: Sample, names: Sequence[str], tolerance: float) -> Finding:
    """Whether the rows that both samples reached are equal, position by position."""
    count = min(len(old), len(new))
    firsts = {}
    for name in names:
        before, after = _Rows(old, [name], tolerance), _Rows(new, [name], tolerance)
        differs = before.forms[:count] != after.forms[:count]
        differs |= ~before.are_close(slice(count), after.sketches[:count])
        if differs.any():
            firsts[name] = int(differs.argmax())
    if not firsts:
        return Finding("rows", "same", f"{count} rows are equal, in order")
    name = min(firsts, key=firsts.__getitem__)
    detail = (
        f"{old.place(firsts[name])}: {_first_difference(old, new, name, firsts[name], tolerance)}"
    )
    if not unmatched(old, new, names, tolerance).any():
        detail += "; the rows are the same, in another order"
    return Finding("rows", "different", detail)


def compare_as_multisets(
    old: Sample, new: Sample, names: Sequence[str], tolerance: float
) -> Finding:
    """Whether two whole runs hold the same rows, apart from which ones missed the last batch."""
    if len(new) > len(old):
        # The surplus is reported with the end of input, so only its values count here.
        extra = unmatched(old, new, names, tolerance, reuse=True)
        extra[np.flatnonzero(extra)[len(old) :]] = False
    else:
        extra = unmatched(old, new, names, tolerance)
    repeats = -(-len(new) // len(old))
    if extra.sum() > old.dropped * repeats:
        return _describe_extra(old, new, names, tolerance, extra)
    if extra.any() and old.left_over:
        foreign = extra & unmatched(old.left_over, new, names, tolerance, reuse=True)
        if foreign.sum() > (old.dropped - old.left_over.dropped) * repeats:
            return _describe_extra(old, new, names, tolerance, foreign)
    detail = f"{min(len(old), len(new))} rows match, in any order"
    if extra.any():
        detail += f", but for the {old.dropped} that chance leaves out of the last batch"
    return Finding("rows", "same", detail)


def has_seen_all(sample: Sample, others: Sequence[Sample], names: Sequence[str]) -> bool:
    """Whether the first half of a run holds every row of its second half and of other runs."""
    keys = sample.keys(names)
    later = np.concatenate([keys[len(keys) // 2 :], *(other.keys(names) for other in others)])
    return bool(np.isin(later, keys[: len(keys) // 2]).all())


def compare_as_sets(old: Sample, new: Sample, names: Sequence[str], tolerance: float) -> Finding:
    """Whether two runs over many epochs hold the same distinct rows."""
    extra = unmatched(old, new, names, tolerance, reuse=True)
    if extra.any():
        return _describe_extra(old, new, names, tolerance, extra)
    missing = unmatched(new, old, names, tolerance, reuse=True)
    if missing.any():
        row = int(missing.argmax())
        detail = f"new never gives old's {old.place(row)}: {_show(old, names, row)}"
        return Finding("rows", "different", detail)
    distinct = len(np.unique(old.keys(names)))
    return Finding("rows", "same", f"both repeat the same {distinct} distinct rows")


def unmatched(
    old: Sample, new: Sample, names: Sequence[str], tolerance: float, reuse: bool = False
) -> np.ndarray:
    """Which new rows match no old row. With `reuse`, an old row may match several new ones."""
    before, after = _Rows(old, names, tolerance), _Rows(new, names, tolerance)
    free = collections.defaultdict(list)
    for row, key in enumerate(old.keys(names).tolist()):
        free[key].append(row)
    extra = np.ones(len(new), bool)
    for row, key in enumerate(new.keys(names).tolist()):
        if free.get(key):
            extra[row] = False
            if not reuse:
                free[key].pop()

    # What is left may differ only by rounding. Close rows have close sums, so sort by those.
    left = [row for rows in free.values() for row in (rows[:1] if reuse else rows)]
    candidates = np.array(sorted(left, key=before.sums.__getitem__), int)
    sums, is_free = before.sums[candidates], np.ones(len(candidates), bool)
    for row in sorted(np.flatnonzero(extra).tolist(), key=after.sums.__getitem__):
        reach = 2 * after.slack[row].sum()
        window = slice(
            *np.searchsorted(sums, [after.sums[row] - reach, after.sums[row] + reach + 1e-300])
        )
        near = candidates[window]
        fits = np.flatnonzero(is_free[window] & (before.forms[near] == after.forms[row]))
        fits = fits[before.are_close(near[fits], after.sketches[row])]
        if len(fits):
            extra[row], is_free[window.start + fits[0]] = False, reuse
    return extra


class _Rows:
    """Some components of a sample's rows, side by side."""

    def __init__(self, sample: Sample, names: Sequence[str], tolerance: float) -> None:
        self.forms = combine([sample.columns[name].forms for name in names])
        self.sketches = np.hstack([sample.columns[name].sketches for name in names])
        self.sums = self.sketches.sum(1)
        # A value near zero is often a difference of larger ones, and has their rounding error.
        sizes = np.abs(self.sketches)
        self.slack = tolerance * (sizes + np.median(sizes, axis=0))

    def are_close(self, rows: slice | np.ndarray, sketches: np.ndarray) -> np.ndarray:
        return (np.abs(self.sketches[rows] - sketches) <= self.slack[rows]).all(-1)


def _describe_extra(
    old: Sample, new: Sample, names: Sequence[str], tolerance: float, extra: np.ndarray
) -> Finding:
    row = int(extra.argmax())
    unseen = [name for name in names if unmatched(old, new, [name], tolerance, reuse=True)[row]]
    if unseen:
        cause = f"old never gives {_show(new, unseen[:1], row)}"
        cause += f" (old starts with {old.show(unseen[0], 0)})"
    elif unmatched(old, new, names, tolerance, reuse=True)[row]:
        cause = f"old never pairs {_show(new, names, row)}"
    else:
        cause = f"new has more copies than old of {_show(new, names, row)}"
    detail = f"{extra.sum()} of {len(new)} new rows match no old row; {new.place(row)}: {cause}"
    return Finding("rows", "different", detail)


def _show(sample: Sample, names: Sequence[str], row: int) -> str:
    return " with ".join(f"{name} = {sample.show(name, row)}" for name in names)


def _first_difference(old: Sample, new: Sample, name: str, row: int, tolerance: float) -> str:
    """The first number that differs, if both rows are still known in full."""
    if row < min(len(old.first_rows), len(new.first_rows)):
        before, after = old.first_rows[row][name], new.first_rows[row][name]
        if before.shape != after.shape:
            return f"{name} has shape {before.shape} in old, {after.shape} in new"
        if isinstance(before, np.ndarray) and before.size > 8:
            differs = before != after
            if before.dtype.kind == "f":
                differs &= ~np.isclose(before, after, tolerance, 0, equal_nan=True)
            index = np.unravel_index(differs.argmax(), before.shape)
            where = f"{name} at {[int(i) for i in index]}"
            return f"{where} is {before[index]!s:.80} in old, {after[index]!s:.80} in new"
    return f"{name} is {old.show(name, row)} in old, {new.show(name, row)} in new"
