"""`Dataset.map` with an int32 tensor for `num_parallel_calls`, which is now an int64."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Patch, record

_NAME = "tensorflow.data.Dataset"


def patch_map() -> None:
    """Lets both of TF1's map methods take the int32."""
    for method in ("map", "map_with_legacy_function"):
        setattr(tf.data.Dataset, method, _accept_int32(getattr(tf.data.Dataset, method)))


def _accept_int32(stock: Callable) -> Callable:
    @functools.wraps(stock)
    def method(
        self: Any, map_func: Callable, num_parallel_calls: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if tf.is_tensor(num_parallel_calls) and num_parallel_calls.dtype.base_dtype == tf.int32:
            record(_NAME)
            num_parallel_calls = tf.cast(num_parallel_calls, tf.int64)
        return stock(self, map_func, num_parallel_calls, *args, **kwargs)

    return method


SHIMS = [Patch(_NAME, patch_map, "a number or an int64 tensor for num_parallel_calls")]
