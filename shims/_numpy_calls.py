"""NumPy's functions, taking the forms of call that they now refuse.

Each call goes to NumPy first. Only if that raises is it looked at, so valid calls stay fast.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import GeneratorType
from typing import Any

import numpy as np
from tf1compat.shims._core import callers, record

_CONVERTERS = ("array", "asanyarray", "asarray")


class TakingRows:
    """A function that takes the user's rows of unequal length for an array of objects.

    Libraries still get the error, which is how they recognise such input. The object equals the
    stock function, because array libraries use that as a key to their overrides.
    """

    def __init__(self, stock: Callable[..., Any]) -> None:
        functools.update_wrapper(self, stock)
        self._stock = stock
        # Where `pickle` must look for it. The functions of `numpy.random` are bound methods.
        is_random = type(getattr(stock, "__self__", None)).__name__ == "RandomState"
        self.__module__ = "numpy.random" if is_random else "numpy"

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._stock

    def __hash__(self) -> int:
        return hash(self._stock)

    def __reduce__(self) -> str:
        return self._stock.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._stock(*args, **kwargs)
        except TypeError:
            if (call := self._old_form(*args, **kwargs)) is None:
                raise
        except ValueError as error:
            is_ragged = "inhomogeneous" in str(error) and not self._has_dtype(*args, **kwargs)
            if not (is_ragged and callers.is_users_code(sys._getframe(1))):
                raise
            call = functools.partial(self._with_objects, *args, **kwargs)
        record(f"{self.__module__}.{self._stock.__name__}")
        return call()

    def _old_form(self, /, *args: Any, **kwargs: Any) -> Callable[[], Any] | None:
        """What to call instead, if NumPy used to take the arguments that it has refused."""
        return None

    def _with_objects(self, /, *args: Any, **kwargs: Any) -> Any:
        keywords = {name: _as_objects_if_ragged(value) for name, value in kwargs.items()}
        return self._stock(*map(_as_objects_if_ragged, args), **keywords)

    def _has_dtype(self, /, *args: Any, dtype: Any = None, **_: Any) -> bool:
        """Whether the call asks for numbers, which ragged rows never gave."""
        dtype = args[1] if len(args) > 1 else dtype
        return self._stock.__name__ in _CONVERTERS and dtype is not None


class Joining(TakingRows):
    """`hstack` or its kin, for any iterable of arrays, such as a generator."""

    def _old_form(self, arrays: Any = (), /, *args: Any, **kwargs: Any) -> Callable[[], Any] | None:
        if hasattr(arrays, "__iter__") and not hasattr(arrays, "__getitem__"):
            return lambda: self._with_objects(arrays, *args, **kwargs)
        return None

    def _with_objects(self, arrays: Any = (), /, *args: Any, **kwargs: Any) -> Any:
        return self._stock(list(map(_as_objects_if_ragged, arrays)), *args, **kwargs)


class Summing(TakingRows):
    """`sum`, which passed a generator on to Python's own."""

    def _old_form(self, /, *args: Any, **kwargs: Any) -> Callable[[], Any] | None:
        if len(args) == 1 and isinstance(args[0], GeneratorType) and not kwargs:
            return lambda: sum(args[0])
        return None


class Reshaping(TakingRows):
    """`reshape`, with the old name of its second parameter."""

    def _old_form(self, /, *args: Any, **kwargs: Any) -> Callable[[], Any] | None:
        if "newshape" not in kwargs:
            return None
        arrays = args or [kwargs.pop("a")]
        return functools.partial(self._with_objects, *arrays, kwargs.pop("newshape"), **kwargs)


class Interpolating(TakingRows):
    """`percentile` or its kin, with the old name of `method`."""

    def _old_form(self, /, *args: Any, **kwargs: Any) -> Callable[[], Any] | None:
        if "interpolation" not in kwargs:
            return None
        method = kwargs.pop("interpolation")
        return functools.partial(self._stock, *args, method=method, **kwargs)


def _as_objects_if_ragged(value: Any) -> Any:
    try:
        np.ndim(value)
    except ValueError:
        return np.array(value, dtype=object)
    return value
