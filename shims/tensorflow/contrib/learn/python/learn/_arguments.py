"""Finds out which arguments a function of the user's takes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


def argument_names(function: Callable[..., Any]) -> list[str]:
    """The function's named parameters, without those that a `functools.partial` has bound."""
    bound = function.keywords if isinstance(function, functools.partial) else {}
    return [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in bound
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def call_with_accepted(function: Callable[..., Any], *args: Any, **offered: Any) -> Any:
    """Calls `function` with `args`, and with those of `offered` that it has a parameter for."""
    names = argument_names(function)
    return function(*args, **{name: value for name, value in offered.items() if name in names})
