"""Guards the ops whose result for an unusual value depends on that value's place in a tensor.

A kernel handles most of a tensor with vector instructions and the last few values one by one. The
two disagree on a float that an integer type cannot hold, on the sign of a zero, on denormals and on
complex products. A chunk with such a value therefore goes through the op row by row.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._compiler.passes.vectorize.values import Site, Stacked, require
from tf1compat._tf import datasets
from tf1compat.data._positions import is_format1

_SENSITIVE_TO_ZEROS = {
    *("ArgMax", "ArgMin", "ClipByValue", "Max", "Maximum", "Min", "Minimum", "Relu", "Relu6"),
    "Sign",
}
_MULTIPLY = {"Cumprod", "Div", "Mul", "RealDiv", "Sign", "Square", "SquaredDifference"}
_BITS = {2: tf.int16, 4: tf.int32, 8: tf.int64}


def apply_exactly(rule: Callable[[Site], list[Any]], site: Site) -> list[Any]:
    """What the rule gives, except in chunks for which that may differ from the rows' results."""
    is_usual = _test_for(site)
    if is_usual is None:
        return rule(site)
    if site.has_ragged:
        require(is_format1())  # Plans of format 1 had this op in the chunk.
        return rule(site)
    (whole,) = rule(site)
    floats = [_tensor(value) for value in site.values if not _tensor(value).dtype.is_integer]
    usual = tf.reduce_all([tf.reduce_all(is_usual(tensor)) for tensor in floats])
    return [Stacked(datasets.functional_cond(usual, lambda: whole.tensor, lambda: _by_row(site)))]


def _test_for(site: Site) -> Callable[[tf.Tensor], tf.Tensor] | None:
    """Marks the input values that give one result wherever they lie. None if all values do."""
    op = site.op
    if op.type in _MULTIPLY and op.inputs[0].dtype.is_complex:
        return lambda _: tf.constant(False)
    if not (op.inputs and op.inputs[0].dtype.is_floating):
        return None
    if op.type == "Cast":
        dtype = op.outputs[0].dtype
        is_converted_twice = dtype.is_integer and dtype not in (tf.int32, tf.int64)
        return (lambda values: _fits(values, dtype)) if is_converted_twice else None
    if op.type not in _SENSITIVE_TO_ZEROS or site.is_random:
        return None
    if op.type in ("Maximum", "Minimum") and any(map(_is_far_from_zero, op.inputs)):
        return None
    return _is_normal


def _fits(values: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    # Beyond 2**31 the limits of an integer type are not exact as floats.
    values = values if values.dtype.size >= 4 else tf.cast(values, tf.float32)
    return (values > dtype.min - 1.0) & (values < float(min(dtype.max + 1, 2**31)))


def _is_normal(values: tf.Tensor) -> tf.Tensor:
    """False for a denormal, for a negative zero and for NaN."""
    smallest = np.finfo(np.float16 if values.dtype == tf.float16 else np.float32).tiny
    is_zero = tf.equal(tf.bitcast(values, _BITS[values.dtype.size]), 0)
    return is_zero | (tf.abs(values) >= float(smallest))


def _is_far_from_zero(tensor: tf.Tensor) -> bool:
    value = tf.get_static_value(tensor)
    is_known = value is not None and tensor.dtype != tf.bfloat16
    return is_known and bool(np.all(np.abs(value) >= np.finfo(value.dtype).tiny))


def _by_row(site: Site) -> tf.Tensor:
    def one_row(index: tf.Tensor) -> tf.Tensor:
        row = [
            tf.gather(value.tensor, index) if isinstance(value, Stacked) else tf.identity(value)
            for value in site.values
        ]
        return site.apply(*row)[0]

    dtype = site.op.outputs[0].dtype
    return tf.map_fn(one_row, tf.range(site.rows), fn_output_signature=dtype)


def _tensor(value: Stacked | tf.Tensor) -> tf.Tensor:
    return value.tensor if isinstance(value, Stacked) else value
