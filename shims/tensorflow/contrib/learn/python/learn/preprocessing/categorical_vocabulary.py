"""`CategoricalVocabulary`: numbers words or other categories, and counts them."""

from __future__ import annotations

import collections
from typing import Any

from tf1compat.shims._core import Alias

_NAME = "tensorflow.contrib.learn.python.learn.preprocessing.categorical_vocabulary"


class CategoricalVocabulary:
    """Gives each new category the next id. Id 0 is `unknown_token`."""

    # Pickles name the class and its attributes, so these are TF 1.15's. Scripts read them too.
    __module__ = _NAME

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token = unknown_token
        self._support_reverse = support_reverse
        self._freq: dict[Any, int] = collections.defaultdict(int)
        self._freeze = False
        self._number([])

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        """Makes new categories unknown, or with False lets them in again."""
        self._freeze = freeze

    def get(self, category: Any) -> int:
        """The category's id. A new category gets the next one, or 0 if the vocabulary is frozen."""
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        """Counts a category."""
        if self.get(category) > 0:
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps the categories whose counts lie strictly between the limits, commonest first.

        A `max_frequency` that is not positive sets no limit.
        """
        by_name = sorted(self._freq.items(), key=lambda item: (isinstance(item[0], str), item[0]))
        self._freq = collections.defaultdict(int)
        for category, count in sorted(by_name, key=lambda item: -item[1]):
            if count > min_frequency and not 0 < max_frequency <= count:
                self._freq[category] = count
        self._number(list(self._freq))

    def reverse(self, class_id: int) -> Any:
        """The category that has this id."""
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with support_reverse=False")
        return self._reverse_mapping[class_id]

    def _number(self, categories: list[Any]) -> None:
        listed = [self._unknown_token, *categories]
        self._mapping = {category: index for index, category in enumerate(listed)}
        if self._support_reverse:
            self._reverse_mapping = listed


SHIMS = [Alias(_NAME, __name__, "tf.keras.layers.StringLookup")]
