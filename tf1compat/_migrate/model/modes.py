"""Tells a TF1 model function whether it is training."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

_NAMES = ("is_training", "training", "is_train", "phase_train", "train")


def parameters(model_fn: Callable[..., Any]) -> list[str]:
    """The function's parameters for the mode, apart from one that `functools.partial` has set."""
    fixed = model_fn.keywords if isinstance(model_fn, functools.partial) else {}
    names = inspect.signature(model_fn).parameters
    return [name for name in names if name in _NAMES and name not in fixed]


def call(
    model_fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], mode: Any
) -> Any:
    """Calls the function, with `mode` wherever the arguments do not give one themselves."""
    args, kwargs = list(args), dict(kwargs)
    wanted = [name for name in parameters(model_fn) if name not in kwargs]
    for index, parameter in enumerate(inspect.signature(model_fn).parameters.values()):
        if parameter.name not in wanted:
            continue
        if parameter.kind is parameter.KEYWORD_ONLY or index > len(args):
            kwargs[parameter.name] = mode
        elif index == len(args) or not _is_mode(args[index]):
            args.insert(index, mode)
    return model_fn(*args, **kwargs)


def _is_mode(value: Any) -> bool:
    if isinstance(value, tf.Tensor):
        return value.dtype == tf.bool and value.shape.rank == 0
    return isinstance(value, bool)
