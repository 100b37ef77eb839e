"""Tells a TF1 model function whether it is training."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import types
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

_NAMES = ("is_training", "training", "is_train", "phase_train", "train")
_LIKE_A_MODE = re.compile("train(?!able)|phase|is_?test", re.IGNORECASE)


def parameters(model_fn: Callable[..., Any]) -> list[str]:
    """The function's parameters for the mode, apart from one that `functools.partial` has set."""
    fixed = model_fn.keywords if isinstance(model_fn, functools.partial) else {}
    return [name for name in _modes_of(_unwrapped(model_fn)) if name not in fixed]


def is_set(model_fn: Callable[..., Any]) -> bool:
    """Whether the function takes a mode, be it from Keras or from `functools.partial`."""
    return bool(_modes_of(_unwrapped(model_fn)))


def left_at_default(model_fn: Callable[..., Any], count: int, given: Container[str]) -> list[str]:
    """The parameters that look like a mode, and that a call with these arguments does not set."""
    fixed = model_fn.keywords if isinstance(model_fn, functools.partial) else {}
    return [
        name
        for name, parameter in [*_signature(model_fn).parameters.items()][count:]
        if isinstance(parameter.default, bool) and _LIKE_A_MODE.search(name)
        if name not in given and name not in fixed
    ]


def call(
    model_fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], mode: Any
) -> Any:
    """Calls the function, with `mode` wherever the arguments do not give one themselves."""
    args, kwargs = list(args), dict(kwargs)
    wanted = [name for name in parameters(model_fn) if name not in kwargs]
    signature = _signature(_unwrapped(model_fn))
    for index, parameter in enumerate(signature.parameters.values()):
        if parameter.name not in wanted:
            continue
        is_last = index == len(args) and parameter.kind is not parameter.POSITIONAL_ONLY
        if parameter.kind is parameter.KEYWORD_ONLY or index > len(args) or is_last:
            kwargs[parameter.name] = mode
        elif index == len(args) or not _is_mode(args[index]):
            args.insert(index, mode)
    return model_fn(*args, **kwargs)


def _modes_of(function: Callable[..., Any]) -> list[str]:
    return [name for name in _signature(function).parameters if name in _NAMES]


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """`functools.wraps` shows the parameters of another function, which need not be open to us."""
    if isinstance(function, types.FunctionType) and hasattr(function, "__wrapped__"):
        code = function.__code__
        if _sets_mode(function) or not code.co_flags & (
            inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
        ):
            return inspect.signature(function, follow_wrapped=False)
    return inspect.signature(function)


def _sets_mode(function: Any) -> bool:
    """Whether it has a mode in its closure, as the result of slim's `get_network_fn` does."""
    names = function.__code__.co_freevars if isinstance(function, types.FunctionType) else ()
    return any(name in _NAMES for name in names)


def _unwrapped(function: Any, seen: tuple[Any, ...] = ()) -> Any:
    """The function with a mode to which decorators and templates pass their keywords, if any."""
    if isinstance(function, functools.partial):
        inner = _unwrapped(function.func, seen)
        return functools.partial(inner, *function.args, **function.keywords)
    if inspect.ismethod(function):
        return types.MethodType(_unwrapped(function.__func__, seen), function.__self__)
    kinds = [parameter.kind for parameter in _signature(function).parameters.values()]
    if inspect.Parameter.VAR_KEYWORD not in kinds or _modes_of(function) or function in seen:
        return function
    if _sets_mode(function):
        return function
    held = [_unwrapped(other, (*seen, function)) for other in _held_by(function)]
    found = list(filter(_modes_of, held))
    return found[0] if len(found) == 1 else function


def _held_by(wrapper: Any) -> Iterator[Callable[..., Any]]:
    """The functions in a closure, or in the attributes of a callable object."""
    values = list(getattr(wrapper, "__dict__", {}).values())
    for cell in getattr(wrapper, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # The cell is empty.
            values.append(cell.cell_contents)
    kinds = types.FunctionType | types.MethodType | functools.partial
    return (value for value in values if isinstance(value, kinds))


def _is_mode(value: Any) -> bool:
    if isinstance(value, tf.Tensor):
        return value.dtype == tf.bool and value.shape.rank == 0
    return isinstance(value, bool)
