"""The method that scikit-learn's vectorizers lost in 1.2."""

from typing import Any

from tf1compat.shims._calls import method


def get_feature_names(vectorizer: Any) -> list[Any]:
    """The name of each column."""
    return vectorizer.get_feature_names_out().tolist()


SHIMS = [
    method(
        f"sklearn.feature_extraction.{owner}.get_feature_names",
        get_feature_names,
        "get_feature_names_out",
    )
    for owner in ("DictVectorizer", "text.CountVectorizer")
]
