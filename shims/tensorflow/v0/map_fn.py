"""The errors of `tf.map_fn`, which old test suites assert."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Wrap, record

_MISMATCH = "don't have the same sequence type."


def restore_errors(stock: Callable) -> Callable:
    """A `map_fn` that refuses a SparseTensor, and reports a list for a tuple in the old words."""

    @functools.wraps(stock)
    def map_fn(fn: Callable, elems: Any, *args: Any, **kwargs: Any) -> Any:
        # Only code written for TF2, which can map over sparse rows, has `fn_output_signature`.
        if isinstance(elems, tf.SparseTensor) and "fn_output_signature" not in kwargs:
            record("tensorflow.map_fn")
            raise TypeError("TF1's map_fn does not take a SparseTensor; map over its .values")
        try:
            return stock(fn, elems, *args, **kwargs)
        except TypeError as error:
            if _MISMATCH in str(error):
                error.args = (f"The two structures {_MISMATCH} {error}",)
            raise

    return map_fn


SHIMS = [Wrap("tensorflow.map_fn", restore_errors, "tf.sparse.map_values")]
