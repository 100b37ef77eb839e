"""The functions that `scipy.stats` has dropped since 1.1."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._core import Alias


def itemfreq(a: ArrayLike) -> np.ndarray:
    """One row for each distinct value: the value, and how often it occurs."""
    return np.column_stack(np.unique(a, return_counts=True))


def binom_test(x: Any, n: int | None = None, p: float = 0.5, alternative: str = "two-sided") -> Any:
    """The p-value of `x` successes in `n` trials. `x` may also be (successes, failures)."""
    from scipy.stats import binomtest

    counts = np.atleast_1d(x)
    trials = counts.sum() if len(counts) == 2 else n
    if len(counts) > 2 or trials is None:
        raise ValueError("binom_test needs the successes and n, or the successes and the failures")
    return binomtest(int(counts[0]), int(trials), p, alternative).pvalue


SHIMS = [
    Alias("scipy.stats.binom_test", binom_test, "scipy.stats.binomtest"),
    Alias("scipy.stats.itemfreq", itemfreq, "numpy.unique(a, return_counts=True)"),
]
