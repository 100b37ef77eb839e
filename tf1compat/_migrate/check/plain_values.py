"""The Python values, such as counts, that an input function returns beside its batch.

They are compared once, apart from the rows. A new function may keep them in each element, return
them beside its dataset, or leave them out.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.results import is_constant


@dataclasses.dataclass(frozen=True)
class Stripped:
    """One way to write an element without its plain values.

    Attributes:
        names_fields: Whether a namedtuple becomes a dict, and not a tuple.
        unwraps: Whether a tuple that is left with one item becomes that item.
    """

    names_fields: bool
    unwraps: bool

    def __call__(self, structure: Any) -> Any:
        if self.names_fields and hasattr(structure, "_fields"):
            structure = structure._asdict()
        if isinstance(structure, Mapping):
            return {key: self(item) for key, item in structure.items() if _has_rows(item)}
        if not isinstance(structure, tuple):
            return structure
        items = tuple(map(self, filter(_has_rows, structure)))
        return items[0] if self.unwraps and len(structure) > len(items) == 1 else items


STRIPPED = [Stripped(names, unwraps) for names in (False, True) for unwraps in (False, True)]


def _has_rows(structure: Any) -> bool:
    return not all(map(is_constant, leaves(structure)))


def leaves(structure: Any) -> Iterator[Any]:
    """The leaves other than None, in the order in which the function wrote them."""
    if isinstance(structure, Mapping | list | tuple):
        for item in structure.values() if isinstance(structure, Mapping) else structure:
            yield from leaves(item)
    elif structure is not None:
        yield structure


def of_old(structure: Any) -> list[np.ndarray]:
    """The plain values in a result of `as_structure`."""
    return [_as_array(leaf) for leaf in leaves(structure) if is_constant(leaf)]


def split_new(result: Any) -> tuple[tf.data.Dataset, list[np.ndarray]]:
    """The dataset that a new function has returned, and the plain values beside it.

    An object holds it as `dataset`, or where the old class used that name, as `tf_dataset`.
    """
    parts = [getattr(leaf, "tf_dataset", getattr(leaf, "dataset", leaf)) for leaf in leaves(result)]
    datasets = [leaf for leaf in parts if isinstance(leaf, tf.data.Dataset)]
    if len(datasets) != 1:
        found = f"{len(datasets)} of them" if datasets else type(result).__name__
        raise TypeError(f"the new function must return a tf.data.Dataset, not {found}")
    values = []
    for leaf in (leaf for leaf in parts if leaf is not datasets[0]):
        with contextlib.suppress(TypeError, ValueError):  # The old side has None there.
            values.append(_as_array(tf.convert_to_tensor(leaf)))
    return datasets[0], values


def _as_array(tensor: tf.Tensor) -> np.ndarray:
    return np.asarray(tf.get_static_value(tensor), tensor.dtype.as_numpy_dtype)


def compare_values(
    old: Sequence[np.ndarray], new: Sequence[np.ndarray], tolerance: float
) -> Finding:
    """Whether both sides have the same plain values, in the same order."""
    aspect = "plain values"
    if not new:
        return Finding(aspect, "unknown", f"old returns {_show(old)}; new leaves them out")
    if len(old) == len(new) and all(
        _equal(*pair, tolerance) for pair in zip(old, new, strict=True)
    ):
        return Finding(aspect, "same", _show(old))
    return Finding(aspect, "different", f"{_show(old)} in old; {_show(new)} in new")


def _equal(old: np.ndarray, new: np.ndarray, tolerance: float) -> bool:
    if old.dtype.kind == new.dtype.kind == "f" and old.shape == new.shape:
        return np.allclose(old, new, tolerance, 0, equal_nan=True)
    return np.array_equal(old, new)


def _show(values: Sequence[np.ndarray]) -> str:
    text = ", ".join(" ".join(str(value).split()) for value in values) or "none"
    return text if len(text) <= 80 else f"{text[:77]}..."
