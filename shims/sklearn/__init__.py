"""The modules, names and forms of call that scikit-learn has dropped since 0.19."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Alias, Gone, Package, moved


def linear_assignment(X: ArrayLike) -> np.ndarray:
    """The (row, column) pairs of the cheapest assignment, ordered by row."""
    from scipy.optimize import linear_sum_assignment

    return np.column_stack(linear_sum_assignment(np.atleast_2d(X)))


def Imputer(
    missing_values: Any = "NaN",
    strategy: str = "mean",
    axis: int = 0,
    verbose: int = 0,
    copy: bool = True,
) -> Any:
    """A `SimpleImputer`. That always warns of the columns it drops, as `verbose` did."""
    from sklearn.impute import SimpleImputer

    if axis != 0:
        raise ValueError("Imputer(axis=1) has no shim. Impute the transposed array instead.")
    missing = np.nan if missing_values == "NaN" else missing_values
    return SimpleImputer(missing_values=missing, strategy=strategy, copy=copy)


def _categories(n_values: Any) -> dict[str, Any]:
    if np.ndim(n_values) == 1:
        return {"categories": [np.arange(count) for count in n_values]}
    # One number stood for every column, but their count is not known yet. Labels have one.
    return {} if n_values == "auto" else {"categories": [np.arange(n_values)]}


def _multinomial(multi_class: str) -> dict[str, Any]:
    if multi_class == "ovr":
        raise ValueError("multi_class='ovr' is gone. Use sklearn.multiclass.OneVsRestClassifier.")
    return {}


def _only_speed(value: Any) -> dict[str, Any]:
    """For an option that chose how to compute the result, which scikit-learn now does itself."""
    return {}


# The old order of each function's parameters.
_ORDERS = {
    "model_selection.KFold": "n_splits shuffle random_state",
    "model_selection.StratifiedKFold": "n_splits shuffle random_state",
    "preprocessing.label_binarize": "y classes neg_label pos_label sparse_output",
    "preprocessing.normalize": "X norm axis copy return_norm",
    "preprocessing.scale": "X axis with_mean with_std copy",
    "utils.class_weight.compute_class_weight": "class_weight classes y",
}
# Modules whose public names are now only in the package around them.
_MODULES = """datasets.base datasets.samples_generator decomposition.pca manifold.t_sne
    metrics.classification metrics.ranking metrics.regression neighbors.kde preprocessing.data
    preprocessing.label"""
_SELECTION = "sklearn.model_selection"

SHIMS = [
    *(old_call(f"sklearn.{name}", order) for name, order in _ORDERS.items()),
    old_call(
        "sklearn.cluster.KMeans",
        keywords={"n_jobs": _only_speed, "precompute_distances": _only_speed},
        defaults={"n_init": 10},
    ),
    old_call("sklearn.linear_model.LogisticRegression", keywords={"multi_class": _multinomial}),
    old_call(
        "sklearn.manifold.TSNE",
        keywords={"n_iter": "max_iter"},
        defaults={"init": "random", "learning_rate": 200.0},
    ),
    old_call(
        "sklearn.preprocessing.OneHotEncoder",
        keywords={"n_values": _categories, "sparse": "sparse_output"},
    ),
    *(
        Package(f"sklearn.{package}.{module}", [f"sklearn.{package}"], f"sklearn.{package}")
        for package, module in (name.split(".") for name in _MODULES.split())
    ),
    Package("sklearn.grid_search", [_SELECTION], _SELECTION),
    Package("sklearn.learning_curve", [_SELECTION], _SELECTION),
    Package("sklearn.utils.linear_assignment_", [], "scipy.optimize"),
    Alias(
        "sklearn.utils.linear_assignment_.linear_assignment",
        linear_assignment,
        "scipy.optimize.linear_sum_assignment",
    ),
    Alias("sklearn.externals.joblib", "joblib"),
    Alias("sklearn.externals.six", "six"),
    Alias("sklearn.preprocessing.Imputer", Imputer, "sklearn.impute.SimpleImputer"),
    *moved("sklearn.neighbors", "sklearn.metrics", "DistanceMetric"),
    Gone("sklearn.datasets.fetch_mldata", "sklearn.datasets.fetch_openml"),
    Gone(
        "sklearn.decomposition.RandomizedPCA", 'sklearn.decomposition.PCA(svd_solver="randomized")'
    ),
    Gone("sklearn.mixture.GMM", "sklearn.mixture.GaussianMixture"),
]
