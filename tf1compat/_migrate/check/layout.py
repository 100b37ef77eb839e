"""The structure, dtypes and static shapes of a pipeline's elements."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._migrate.check.findings import Finding
from tf1compat._migrate.check.samples import Element, Sparse

Layout = dict[str, tf.TypeSpec]


def components(element: Any, path: str = "element") -> Iterator[tuple[str, Any]]:
    """The leaves of an element, with names like "element[0]['image']". Lists count as tuples."""
    if isinstance(element, Mapping):
        for key in sorted(element):
            yield from components(element[key], f"{path}[{key!r}]")
    elif isinstance(element, list | tuple):
        for index, item in enumerate(element):
            yield from components(item, f"{path}[{index}]")
    elif element is not None and type(element).__name__ != "NoneTensorSpec":
        yield path, element


def of_tensors(tensors: Mapping[str, Any]) -> Layout:
    """The dtypes and static shapes of some components."""

    def spec(tensor: Any) -> tf.TypeSpec:
        kind = tf.SparseTensorSpec if isinstance(tensor, tf.SparseTensor) else tf.TensorSpec
        return kind(tensor.shape, tensor.dtype.base_dtype)

    return {name: spec(tensor) for name, tensor in tensors.items()}


def of_values(element: Element) -> Layout:
    """The dtypes and shapes of one fetched element."""

    def spec(value: Any) -> tf.TypeSpec:
        if isinstance(value, Sparse):
            return tf.SparseTensorSpec(value.shape, value.values.dtype)
        return tf.TensorSpec(value.shape, value.dtype)

    return {name: spec(value) for name, value in element.items()}


def compare_structure(old: Layout, new: Layout) -> Finding:
    """Whether the same components hold the same kinds of tensor."""
    if old.keys() != new.keys():
        detail = f"old has {', '.join(old)}; new has {', '.join(new)}"
        return Finding("structure", "different", detail)
    for name in old:
        if _kind(old[name]) != _kind(new[name]):
            detail = f"{name} is {_kind(old[name])} in old, {_kind(new[name])} in new"
            return Finding("structure", "different", detail)
    return Finding("structure", "same", ", ".join(map(_kind, old.values())))


def compare_shapes(old: Layout, new: Layout) -> Finding:
    """Whether the new static shapes say all that the old ones did. They may say more."""
    for name in old:
        before, after = old[name].shape, new[name].shape
        if isinstance(old[name], tf.SparseTensorSpec) and after.is_compatible_with(before):
            continue
        if not after.is_subtype_of(before):
            detail = f"{name} is {_text(before)} in old, {_text(after)} in new"
            if before.rank and after.rank and after[1:].is_subtype_of(before[1:]):
                hint = "; TF1 drops a short last batch, as drop_remainder=True does"
                detail += hint if after.as_list()[0] is None else ""
            return Finding("shapes", "different", detail)
    return Finding("shapes", "same", ", ".join(_text(spec.shape) for spec in new.values()))


def _kind(spec: tf.TypeSpec) -> str:
    if isinstance(spec, tf.TensorSpec):
        return spec.dtype.name
    if isinstance(spec, tf.SparseTensorSpec):
        return f"sparse {spec.dtype.name}"
    return type(spec).__name__


def _text(shape: tf.TensorShape) -> str:
    return "of unknown rank" if shape.rank is None else str(shape.as_list())
