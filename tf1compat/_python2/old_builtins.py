"""Python 2's builtins.

A translated module gets these as its own `__builtins__`. So its own names shadow them as they
always did, `import *` does not pass them on, and no other module sees them.
"""

from __future__ import annotations

import builtins
import decimal
import functools
import importlib
import itertools
import math
import sys
from collections.abc import Callable, Iterable
from typing import IO, Any

from tf1compat._python2 import operations


class Builtins(dict):
    """A module's builtins, which also finds what is added to `builtins` later on."""

    def __missing__(self, name: str) -> Any:
        return vars(builtins)[name]


def _range(*arguments: int) -> list[int]:
    return list(range(*arguments))


def _zip(*iterables: Iterable) -> list[tuple]:
    return list(zip(*iterables, strict=False))


def _map(function: Callable | None, *iterables: Iterable) -> list:
    rows = itertools.zip_longest(*iterables)
    if function is None:
        return list(iterables[0] if len(iterables) == 1 else rows)
    return list(itertools.starmap(function, rows))


def _filter(function: Callable | None, iterable: Iterable) -> str | tuple | list:
    kept = filter(function, iterable)
    if isinstance(iterable, str):
        return "".join(kept)
    return tuple(kept) if isinstance(iterable, tuple) else list(kept)


def _sorted(iterable: Iterable, cmp: Any = None, key: Any = None, reverse: bool = False) -> list:
    items = list(iterable)
    operations.sort(items, cmp, key, reverse)
    return items


def _round(number: float, ndigits: int = 0) -> float:
    """Halves go away from zero, and the result is always a float."""
    number = float(number)
    if not math.isfinite(number):
        return number
    exact = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)
    return float(exact.quantize(decimal.Decimal(number), decimal.Decimal(f"1e{-ndigits}")))


def _cmp(left: Any, right: Any) -> int:
    return 0 if left == right else -1 if left < right else 1


def _apply(function: Callable, args: Iterable = (), kwargs: dict | None = None) -> Any:
    return function(*args, **kwargs or {})


def _open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO:
    """The mode "U" asked for universal newlines, which a text file now always has."""
    mode = "r" if "U" in mode and set(mode) <= set("Urbt") else mode
    return open(file, mode, *args, **kwargs)


def _input(prompt: str = "") -> Any:
    caller = sys._getframe(1)
    return eval(input(prompt), caller.f_globals, caller.f_locals)


NAMES = {
    "StandardError": Exception,
    "apply": _apply,
    "basestring": (str, bytes),
    "buffer": memoryview,
    "cmp": _cmp,
    "file": _open,
    "filter": _filter,
    "input": _input,
    "intern": sys.intern,
    "long": int,
    "map": _map,
    "open": _open,
    "range": _range,
    "raw_input": input,
    "reduce": functools.reduce,
    "reload": importlib.reload,
    "round": _round,
    "sorted": _sorted,
    "unichr": chr,
    "unicode": str,
    "xrange": range,
    "zip": _zip,
}
