"""Tells a difference between two arrays from their rounding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

# By name, the old and the new gradient.
Gradients = Mapping[str, tuple[np.ndarray, np.ndarray]]

# A gradient sums over every row and pixel, so it carries more rounding than an output does.
_GRADIENT_SLACK = 10
# The part of its own layer's largest gradient by which a small one may be off.
_LAYER_SLACK = 0.01


def between(old: Any, new: Any, tolerance: float, floor: float = 0) -> str:
    """How two arrays differ, or "" if they agree. The largest value counts as at least `floor`."""
    old, new = np.asarray(old), np.asarray(new)
    if old.shape != new.shape:
        return f"its shape was {old.shape} and is {new.shape}"
    if old.dtype.kind == new.dtype.kind == "f":
        allowed = tolerance * np.maximum(_scales(old), floor)
        is_same = np.isclose(new, old, rtol=0, atol=allowed, equal_nan=True)
    elif "f" in (old.dtype.kind, new.dtype.kind):
        return f"its dtype was {old.dtype} and is {new.dtype}"
    else:
        is_same = np.asarray(old == new)
    if is_same.all():
        return ""
    place = tuple(np.argwhere(~is_same)[0].tolist())
    count = f"{np.sum(~is_same)} of {old.size} values, the first at {list(place)}, which"
    return f"{count if place else 'it'} was {old[place]!s} and is {new[place]!s}"


def in_model(gradients: Gradients, tolerance: float) -> Iterator[tuple[str, str]]:
    """The names and gaps of the gradients that are off, beside the largest of all.

    A gradient that is zero in theory, as for a bias before batch norm, is all noise.
    """
    floor = _GRADIENT_SLACK * largest(old for old, _ in gradients.values())
    for name, (old, new) in reversed([*gradients.items()]):
        if gap := between(old, new, tolerance, floor):
            yield name, gap


def in_layers(gradients: Gradients, tolerance: float) -> Iterator[tuple[str, str]]:
    """Likewise beside the largest of their own layer, which another layer's may dwarf."""
    layers = {name: name.rpartition("/")[0] or name for name in gradients}
    sizes: dict[str, float] = {}
    for name, pair in gradients.items():
        sizes[layers[name]] = max(sizes.get(layers[name], 0), largest(pair))
    slack = max(_LAYER_SLACK, _GRADIENT_SLACK * tolerance)
    for name, (old, new) in reversed([*gradients.items()]):
        if gap := between(old, new, slack, sizes[layers[name]]):
            yield name, gap


def recurs(name: str, first: Gradients, second: Gradients) -> bool:
    """Whether two runs that round differently show much the same error in a gradient."""
    with np.errstate(invalid="ignore"):
        errors = [run[name][1] - run[name][0] for run in (first, second)]
        return largest([errors[0] - errors[1]]) < largest(errors) / 10


def largest(arrays: Iterable[np.ndarray]) -> float:
    """The largest finite magnitude."""
    return max((float(_sizes(array).max(initial=0)) for array in arrays), default=0)


def _sizes(array: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(array), np.abs(array), 0).astype(np.float64)


def _scales(array: np.ndarray) -> np.ndarray:
    """The largest magnitude, for each value. Far larger ones, as a mask gives, count apart."""
    sizes = _sizes(array)
    ordered = np.unique(sizes)
    below_jump = ordered[:-1][ordered[1:] >= 1000 * np.maximum(ordered[:-1], 1)]
    most = ordered.max(initial=0)
    if not below_jump.size:
        return np.asarray(most)
    return np.where(sizes <= below_jump[0], max(below_jump[0], 1), most)
