"""The property that sparse matrices lost in SciPy 1.14."""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import Patch, builtin_types, record

_A = "scipy.sparse.spmatrix.A"


def add_dense_attribute() -> None:
    """Gives sparse matrices the property `A` back."""
    from scipy.sparse import spmatrix

    def dense(matrix: Any) -> Any:
        record(_A)
        return matrix.toarray()

    if isinstance(spmatrix, type):  # Without SciPy, it is only a step on the path to this shim.
        builtin_types.add_attribute(spmatrix, "A", property(dense))


SHIMS = [Patch(_A, add_dense_attribute, "toarray()")]
