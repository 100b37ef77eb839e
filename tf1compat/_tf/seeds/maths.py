"""What TF 1.15 built for arithmetic and for random values."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf.seeds import gradients
from tf1compat._tf.seeds.counter import Built
from tf1compat._tf.seeds.rules import (
    OPS,
    captures,
    conversion,
    inputs,
    is_tensor,
    rule_for,
    shape_of,
)


@rule_for(f"{OPS}.random_ops:random_uniform")
def _random_uniform(shape: Any, minval: Any, maxval: Any, dtype: Any) -> Built:
    # The shape of a tensor is captured by the op that packs it, and otherwise by the random op.
    before = conversion(minval) + conversion(maxval) + (0 if is_tensor(shape) else inputs(shape))
    steps = 1 if tf.as_dtype(dtype).is_integer else 4
    return Built(inputs(shape, minval, maxval) + steps, before)


@rule_for(f"{OPS}.random_ops:random_gamma")
def _random_gamma(shape: Any, alpha: Any, beta: Any) -> Built:
    before = inputs(shape, alpha, beta) + 2
    return Built(before + 4, before)


@rule_for(f"{OPS}.math_ops:_ReductionDims")
def _all_axes(x: Any, axis: Any) -> Built | None:
    is_known = isinstance(x, tf.Tensor) and x.shape.rank is not None
    return Built(1) if axis is None and is_known else None


@rule_for(f"{OPS}.math_ops:saturate_cast")
def _saturate_cast(value: Any, dtype: Any) -> Built:
    source, target = value.dtype.base_dtype, tf.as_dtype(dtype)
    limits = int(source.min < target.min) + int(source.max > target.max)
    return Built(inputs(value) + 2 * limits + (source != target))


@rule_for(f"{OPS}.math_ops:linspace_nd")
def _linspace(start: Any, stop: Any, num: Any) -> Built:
    return Built(inputs(start, stop, num) + 1)


@rule_for(f"{OPS}.math_ops:tensordot")
def _tensordot(a: Any, b: Any, axes: Any) -> Built | None:
    shapes = shape_of(a), shape_of(b)
    if is_tensor(axes) or any(shape.rank is None for shape in shapes):
        return None
    known = [shape.is_fully_defined() for shape in shapes]
    matrices = sum(4 if is_known else 16 for is_known in known)
    result = 2 if all(known) else 3 + sum(known)

    def gradient(index: int) -> int:
        for factor in a, b:
            gradients.add_if_reached(factor, 2 * gradients.RESHAPE)
        return gradients.RESHAPE + 2 + gradients.gate(2)

    return Built(inputs(a, b) + matrices + 1 + result, gradients=gradient)


@rule_for(f"{OPS}.linalg_ops:norm")
def _norm(tensor: Any, ord: Any, axis: Any, keepdims: Any, keep_dims: Any) -> Built | None:
    shape, squeezes = shape_of(tensor), not (keepdims or keep_dims)
    if ord not in ("euclidean", 2) or isinstance(axis, list | tuple) or shape.rank is None:
        return None

    def gradient(index: int) -> int:
        axes = range(shape.rank) if axis is None else [axis]
        sum_of_squares = gradients.of_sum(shape, axes) + gradients.of_product(shape, shape)
        return squeezes * gradients.RESHAPE + 1 + sum_of_squares + gradients.gate(2)

    return Built(inputs(tensor) + 4 + squeezes, gradients=gradient)


@rule_for(f"{OPS}.clip_ops:clip_by_global_norm")
def _clip_by_global_norm(t_list: Any, clip_norm: Any, use_norm: Any) -> Built:
    values = [t.values if isinstance(t, tf.IndexedSlices) else t for t in t_list if t is not None]
    norm = len(values) + 6 if use_norm is None else 0
    scale = 9 + 2 * conversion(clip_norm)
    return Built(inputs(*values) + captures(clip_norm) + norm + scale + 2 * len(values))
