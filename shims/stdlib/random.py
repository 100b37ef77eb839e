"""The sets and whole floats that `random` took until Python 3.10 and 3.11."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Set
from typing import Any

from tf1compat.shims._core import Wrap, record


def _retrying(stock: Callable[..., Any], mend: Callable[[Any], Any]) -> Callable[..., Any]:
    """`stock`, called again with mended arguments if it refuses them. A refusal draws nothing."""

    @functools.wraps(stock)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return stock(*args, **kwargs)
        except TypeError:
            if all(mend(value) is value for value in (*args, *kwargs.values())):
                raise
        record(f"random.{stock.__name__}")
        return stock(*map(mend, args), **{name: mend(value) for name, value in kwargs.items()})

    call.__qualname__ = stock.__name__  # What `pickle` looks up, in place of the method's name.
    return call


def _as_sequence(value: Any) -> Any:
    return tuple(value) if isinstance(value, Set) else value


def _as_integer(value: Any) -> Any:
    is_float = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return int(value) if is_float and float(value).is_integer() else value


SHIMS = [
    Wrap("random.sample", lambda stock: _retrying(stock, _as_sequence), "a list, not a set"),
    *(
        Wrap(f"random.{name}", lambda stock: _retrying(stock, _as_integer), "integers as bounds")
        for name in ("randint", "randrange")
    ),
]
