"""What h5py 3 has dropped."""

from __future__ import annotations

from typing import Any

from tf1compat.shims._core import Package, Patch, builtin_types, record

_VALUE = "h5py.Dataset.value"


def value(dataset: Any) -> Any:
    """The whole dataset. Text of variable length comes as `str`, unless it was stored as bytes."""
    from h5py import check_string_dtype

    record(_VALUE)
    text = check_string_dtype(dataset.dtype)
    is_str = text is not None and text.length is None and text.encoding == "utf-8"
    return (dataset.asstr() if is_str else dataset)[()]


def add_value() -> None:
    """Gives datasets the property `value`."""
    from h5py import Dataset

    builtin_types.add_attribute(Dataset, "value", property(value))


SHIMS = [Patch(_VALUE, add_value, "dataset[()]"), Package("h5py.highlevel", ["h5py"], "h5py")]
