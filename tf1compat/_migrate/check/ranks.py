"""Puts each feature on a scale from 0 to 1, on which no outlier and no rounding error counts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf1compat._migrate.check.samples import FEATURES, Sample

# For each component, the ranks of each row's features.
Ranks = dict[str, np.ndarray]

_SIZE = FEATURES.index("size")


def rank(samples: Sequence[Sample], tolerance: float) -> list[Ranks]:
    """Each sample's features as ranks among the rows of all the samples."""
    bounds = np.cumsum([len(sample) for sample in samples])[:-1]
    ranked: list[Ranks] = [{} for _ in samples]
    for name in samples[0].columns:
        features = np.concatenate([sample.columns[name].features for sample in samples])
        magnitude = np.median(np.abs(features[:, :4]).max(1)) or 1.0
        # The factor keeps round values away from the edge between two steps.
        steps = np.full(len(FEATURES), magnitude * max(tolerance, 1e-7) * 10 * np.pi)
        steps[_SIZE] = 1
        ranks = np.transpose([_midranks(values) for values in np.round(features / steps).T])
        for result, part in zip(ranked, np.split(ranks, bounds), strict=True):
            result[name] = part
    return ranked


def _midranks(values: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[inverse]
