"""The names and forms of call that `sklearn.metrics` has dropped since 0.19."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tf1compat.shims._calls import old_call
from tf1compat.shims._core import Alias, moved


def jaccard_similarity_score(
    y_true: ArrayLike, y_pred: ArrayLike, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The mean Jaccard index of the rows of two label matrices. For plain labels, the accuracy."""
    from sklearn.metrics import accuracy_score, jaccard_score
    from sklearn.utils.multiclass import type_of_target

    if type_of_target(y_true) != "multilabel-indicator":
        return accuracy_score(y_true, y_pred, normalize=normalize, sample_weight=sample_weight)
    options = {"average": "samples", "zero_division": 1.0, "sample_weight": sample_weight}
    total = np.shape(y_true)[0] if sample_weight is None else np.sum(sample_weight)
    return jaccard_score(y_true, y_pred, **options) * (1 if normalize else total)


_SCORE = "y_true y_pred labels pos_label average sample_weight"
_ERROR = "y_true y_pred sample_weight multioutput"
# The old order of each function's parameters.
_ORDERS = {
    "accuracy_score": "y_true y_pred normalize sample_weight",
    "average_precision_score": "y_true y_score average",
    "classification_report": "y_true y_pred labels target_names sample_weight digits",
    "cohen_kappa_score": "y1 y2 labels weights sample_weight",
    "confusion_matrix": "y_true y_pred labels sample_weight",
    "f1_score": _SCORE,
    "fbeta_score": "y_true y_pred beta labels pos_label average sample_weight",
    "mean_absolute_error": _ERROR,
    "mean_squared_error": _ERROR,
    "precision_recall_fscore_support": "y_true y_pred beta labels pos_label average",
    "precision_score": _SCORE,
    "r2_score": _ERROR,
    "recall_score": _SCORE,
    "roc_auc_score": "y_true y_score average sample_weight",
    "roc_curve": "y_true y_score pos_label sample_weight drop_intermediate",
    "silhouette_score": "X labels metric sample_size random_state",
}

_NAME = "sklearn.metrics"
SHIMS = [
    *(old_call(f"{_NAME}.{name}", order) for name, order in _ORDERS.items()),
    old_call(
        f"{_NAME}.precision_recall_curve",
        "y_true probas_pred pos_label sample_weight",
        {"probas_pred": "y_score"},
    ),
    Alias(f"{_NAME}.jaccard_similarity_score", jaccard_similarity_score, f"{_NAME}.jaccard_score"),
    *moved(_NAME, _NAME, "calinski_harabaz_score=calinski_harabasz_score"),
]
