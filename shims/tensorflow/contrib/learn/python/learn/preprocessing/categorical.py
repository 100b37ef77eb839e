"""`CategoricalProcessor`: rows of categories as rows of ids."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from tf1compat.shims._core import Alias

from .categorical_vocabulary import CategoricalVocabulary

__all__ = ["CategoricalProcessor"]


class CategoricalProcessor:
    """Numbers the categories in each column. NaN and unknown categories get 0.

    Args:
        min_frequency: `fit` drops the categories that occur no more often than this.
        share: Whether all columns have one vocabulary.
        vocabularies: A `CategoricalVocabulary` for each column, to start from.
    """

    def __init__(
        self, min_frequency: int = 0, share: bool = False, vocabularies: Any = None
    ) -> None:
        self.min_frequency, self.share, self.vocabularies_ = min_frequency, share, vocabularies

    def freeze(self, freeze: bool = True) -> None:
        """Freezes or unfreezes every vocabulary."""
        for vocabulary in self.vocabularies_:
            vocabulary.freeze(freeze)

    def fit(self, x: Any, unused_y: Any = None) -> CategoricalProcessor:
        """Learns the categories of a matrix, a DataFrame or an iterable of rows."""
        for row in _rows(x):
            if self.vocabularies_ is None:
                shared = CategoricalVocabulary() if self.share else None
                self.vocabularies_ = [shared or CategoricalVocabulary() for _ in row]
            for vocabulary, value in zip(self.vocabularies_, row, strict=True):
                if not (isinstance(value, float) and math.isnan(value)):
                    vocabulary.add(value)
        if self.min_frequency > 0:
            for vocabulary in self.vocabularies_:
                vocabulary.trim(self.min_frequency)
        self.freeze()
        return self

    def fit_transform(self, x: Any, unused_y: Any = None) -> Iterator[np.ndarray]:
        """`fit`, then `transform`."""
        return self.fit(x).transform(x)

    def transform(self, x: Any) -> Iterator[np.ndarray]:
        """An int64 array for each row."""
        self.freeze()
        for row in _rows(x):
            pairs = zip(self.vocabularies_, row, strict=True)
            yield np.array([vocabulary.get(value) for vocabulary, value in pairs], np.int64)


def _rows(x: Any) -> Iterable[Any]:
    rows = x.to_numpy() if hasattr(x, "to_numpy") else x
    return rows[:, np.newaxis] if isinstance(rows, np.ndarray) and rows.ndim == 1 else rows


SHIMS = [
    Alias(
        "tensorflow.contrib.learn.python.learn.preprocessing.categorical",
        __name__,
        "tf.keras.layers.StringLookup",
    )
]
