"""The functions that `inspect` dropped in Python 3.11."""

from __future__ import annotations

import collections
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tf1compat.shims._core import Alias

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(func: Callable[..., Any]) -> ArgSpec:
    """The names of a function's parameters, and their defaults.

    Keyword-only parameters raise ValueError. Annotations, which also did, are accepted: today's
    libraries have added them to functions that old code inspects.
    """
    spec = inspect.getfullargspec(func)
    if spec.kwonlyargs:
        raise ValueError(f"{func!r} has keyword-only parameters; use inspect.signature")
    return ArgSpec(spec.args, spec.varargs, spec.varkw, spec.defaults)


def formatargspec(
    args: Sequence[str],
    varargs: str | None = None,
    varkw: str | None = None,
    defaults: Sequence[Any] | None = None,
    kwonlyargs: Sequence[str] = (),
    kwonlydefaults: Mapping[str, Any] | None = None,
    annotations: Mapping[str, Any] | None = None,
    formatarg: Callable[[str], str] = str,
    formatvarargs: Callable[[str], str] = "*{}".format,
    formatvarkw: Callable[[str], str] = "**{}".format,
    formatvalue: Callable[[Any], str] = "={!r}".format,
    formatreturns: Callable[[str], str] = " -> {}".format,
    formatannotation: Callable[[Any], str] = inspect.formatannotation,
) -> str:
    """The signature that the fields of `getargspec` or `getfullargspec` describe, as text."""
    notes = annotations or {}
    values = dict(zip(reversed(args), reversed(defaults or ()), strict=False))
    values.update(kwonlydefaults or {})

    def parameter(name: str) -> str:
        note = f": {formatannotation(notes[name])}" if name in notes else ""
        return formatarg(name) + note + (formatvalue(values[name]) if name in values else "")

    parts = [parameter(name) for name in args]
    if varargs or kwonlyargs:
        parts.append(formatvarargs(parameter(varargs)) if varargs else "*")
    parts += [parameter(name) for name in kwonlyargs or ()]
    if varkw:
        parts.append(formatvarkw(parameter(varkw)))
    result = formatreturns(formatannotation(notes["return"])) if "return" in notes else ""
    return f"({', '.join(parts)}){result}"


SHIMS = [
    Alias("inspect.ArgSpec", ArgSpec, "inspect.FullArgSpec"),
    Alias("inspect.formatargspec", formatargspec, "str(inspect.signature(function))"),
    Alias("inspect.getargspec", getargspec, "inspect.signature"),
]
