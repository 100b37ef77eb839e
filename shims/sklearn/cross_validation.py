"""`sklearn.cross_validation`, whose splitters got their data at once and were iterated directly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._core import Alias, Package, moved

# The indices to train on, and those to test on.
Split = tuple[np.ndarray, np.ndarray]


def _selection() -> Any:
    from sklearn import model_selection

    return model_selection


class _Folds:
    """Splits that are fixed from the start."""

    def __init__(self, splits: Iterable[Split]) -> None:
        self._splits = list(splits)

    def __iter__(self) -> Iterator[Split]:
        return ((train.copy(), test.copy()) for train, test in self._splits)

    def __len__(self) -> int:
        return len(self._splits)


class KFold(_Folds):
    """Tests on each of `n_folds` parts of `n` rows in turn."""

    def __init__(
        self, n: int, n_folds: int = 3, shuffle: bool = False, random_state: Any = None
    ) -> None:
        self.n, self.n_folds = n, n_folds
        seed = random_state if shuffle else None
        splitter = _selection().KFold(n_folds, shuffle=shuffle, random_state=seed)
        super().__init__(splitter.split(np.empty(n)))


class StratifiedKFold(_Folds):
    """Folds that each have their share of every label in `y`.

    Each label is divided on its own, where today's class also evens out the sizes of the folds.
    """

    def __init__(
        self, y: ArrayLike, n_folds: int = 3, shuffle: bool = False, random_state: Any = None
    ) -> None:
        from sklearn.utils import check_random_state

        self.y, self.n_folds = np.asarray(y), n_folds
        random, folds = check_random_state(random_state), np.zeros(len(self.y), int)
        members = [np.flatnonzero(self.y == label) for label in np.unique(self.y)]
        if all(len(rows) < n_folds for rows in members):
            raise ValueError(f"every label has fewer rows than n_folds={n_folds}")
        for rows in members:
            parts = KFold(max(len(rows), n_folds), n_folds, shuffle, random)
            for fold, (_, test) in enumerate(parts):
                folds[rows[test[test < len(rows)]]] = fold
        super().__init__(
            (np.flatnonzero(folds != i), np.flatnonzero(folds == i)) for i in range(n_folds)
        )


class LeaveOneOut(KFold):
    """Tests on each of `n` rows in turn."""

    def __init__(self, n: int) -> None:
        super().__init__(n, n)


class _Draws:
    """Splits that are drawn at each iteration."""

    def __init__(self, splitter: Any, y: np.ndarray) -> None:
        self._splitter, self._y, self.n_iter = splitter, y, splitter.n_splits

    def __iter__(self) -> Iterator[Split]:
        return self._splitter.split(self._y, self._y)

    def __len__(self) -> int:
        return self.n_iter


class ShuffleSplit(_Draws):
    """`n_iter` random splits of `n` rows."""

    def __init__(
        self,
        n: int,
        n_iter: int = 10,
        test_size: float | None = 0.1,
        train_size: float | None = None,
        random_state: Any = None,
    ) -> None:
        options = {"test_size": test_size, "train_size": train_size, "random_state": random_state}
        super().__init__(_selection().ShuffleSplit(n_iter, **options), np.empty(n))


class StratifiedShuffleSplit(_Draws):
    """`n_iter` random splits, each part of which has its share of every label in `y`."""

    def __init__(
        self,
        y: ArrayLike,
        n_iter: int = 10,
        test_size: float | None = 0.1,
        train_size: float | None = None,
        random_state: Any = None,
    ) -> None:
        options = {"test_size": test_size, "train_size": train_size, "random_state": random_state}
        super().__init__(_selection().StratifiedShuffleSplit(n_iter, **options), np.asarray(y))


def cross_val_score(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int = 1,
    verbose: int = 0,
    fit_params: dict[str, Any] | None = None,
    pre_dispatch: Any = "2*n_jobs",
) -> np.ndarray:
    """The estimator's score on each fold. By default there are three."""
    from sklearn.base import is_classifier
    from sklearn.utils.multiclass import type_of_target

    cv = 3 if cv is None else cv
    has_labels = y is not None and type_of_target(y) in ("binary", "multiclass")
    if isinstance(cv, int) and has_labels and is_classifier(estimator):
        cv = StratifiedKFold(np.ravel(np.asarray(y)), cv)
    options = {"n_jobs": n_jobs, "verbose": verbose, "pre_dispatch": pre_dispatch}
    return _selection().cross_val_score(
        estimator, X, y, scoring=scoring, cv=cv, params=fit_params, **options
    )


_NAME, _TODAY = "sklearn.cross_validation", "sklearn.model_selection"
_OWN: list[Any] = [
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
]
SHIMS = [
    Package(_NAME, [], _TODAY),
    *(Alias(f"{_NAME}.{x.__name__}", x, f"{_TODAY}.{x.__name__}") for x in _OWN),
    *moved(_NAME, _TODAY, "cross_val_predict train_test_split"),
]
