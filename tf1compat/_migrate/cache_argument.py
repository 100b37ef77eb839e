"""Tells `to_dataset`'s own `cache=` from an argument of that name for the input function."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from tf1compat import _config


def take_cache(
    input_fn: Callable[..., Any], kwargs: Mapping[str, Any]
) -> tuple[int, Mapping[str, Any]]:
    """The size of the dataset's cache, and the keyword arguments that are the function's.

    A function that accepts `cache` gets it, as it did before `to_dataset` had a cache.

    Raises:
        ValueError: The function does not accept it, and it is not a size.
    """
    size = _config.current().cache
    if "cache" not in kwargs or _accepts_cache(input_fn, follow_wrapped=True):
        return size, kwargs
    others = {name: value for name, value in kwargs.items() if name != "cache"}
    try:
        return size if kwargs["cache"] is None else _config.cache_bytes(kwargs["cache"]), others
    except ValueError:
        if _accepts_cache(input_fn, follow_wrapped=False):
            return size, kwargs  # It may be meant for a decorator.
        raise


def _accepts_cache(function: Callable[..., Any], follow_wrapped: bool) -> bool:
    with contextlib.suppress(ValueError):  # Without a signature, it may accept anything.
        try:
            inspect.signature(function, follow_wrapped=follow_wrapped).bind_partial(cache=None)
        except TypeError:
            return False
    return True
