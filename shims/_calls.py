"""Declares removed methods, and the old forms of call of functions that still exist."""

from __future__ import annotations

import functools
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from tf1compat.shims._core import Patch, Wrap, builtin_types, record

# For each old keyword: today's name, or a function from its value to today's keywords.
Keywords = Mapping[str, str | Callable[[Any], Mapping[str, Any]]]


def method(name: str, function: Callable[..., Any], replacement: str) -> Patch:
    """Declares a method that a class has lost. Where it still exists, it is left alone.

    Args:
        name: The method's full name. Its class must be in the declaring file's module.
        function: The method.
        replacement: What to use today.
    """
    owner, _, attribute = name.rpartition(".")

    @functools.wraps(function)
    def recorded(*args: Any, **kwargs: Any) -> Any:
        record(name)
        return function(*args, **kwargs)

    def add() -> None:
        builtin_types.add_attribute(pkgutil.resolve_name(owner), attribute, recorded)

    return Patch(name, add, replacement)


def renamed_methods(owner: str, **names: str) -> list[Patch]:
    """Declares the old names of the methods of the class `owner`, each given as `old="new"`."""

    def calling(new: str) -> Callable[..., Any]:
        return lambda self, *args, **kwargs: getattr(self, new)(*args, **kwargs)

    return [method(f"{owner}.{old}", calling(new), f"{owner}.{new}") for old, new in names.items()]


def old_call(
    name: str,
    positional: str = "",
    keywords: Keywords | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Wrap:
    """Declares the old forms of call of a function or a class. Any other call is passed on.

    Args:
        name: The function's full name.
        positional: The old order of its parameters, of which some are now keyword-only.
        keywords: The keywords that it no longer has.
        defaults: Old defaults that differ from today's. Only a call in an old form gets them.
    """

    def wrap(stock: Any) -> Any:
        if isinstance(stock, type):
            # In place, because `isinstance` and pickles depend on a class's identity.
            cls: Any = stock
            cls.__init__ = _accept(name, cls.__init__, f"self {positional}", keywords, defaults)
            return cls
        function = _accept(name, stock, positional, keywords, defaults)
        function.__module__ = name.rpartition(".")[0]  # Where `pickle` must look for it.
        return function

    forms = ["keywords for its options"] if positional else []
    forms += [
        f"{new}= for {old}=" if isinstance(new, str) else f"no {old}="
        for old, new in (keywords or {}).items()
    ]
    return Wrap(name, wrap, f"the same call, with {' and '.join(forms)}")


def _accept(
    name: str,
    stock: Callable[..., Any],
    positional: str,
    keywords: Keywords | None,
    defaults: Mapping[str, Any] | None,
) -> Callable[..., Any]:
    parameters = inspect.signature(stock).parameters
    limit = sum(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters.values())
    order = positional.split()
    removed = {old: new for old, new in (keywords or {}).items() if old not in parameters}

    @functools.wraps(stock)
    def call(*args: Any, **kwargs: Any) -> Any:
        has_surplus = limit < len(args) <= len(order)
        if not has_surplus and removed.keys().isdisjoint(kwargs):
            return stock(*args, **kwargs)
        record(name)
        given = list(kwargs.items())
        if has_surplus:
            given += zip(order[limit:], args[limit:], strict=False)
            args = args[:limit]
        options: dict[str, Any] = {}
        for old, value in given:
            rule = removed.get(old, old)
            for new, item in ({rule: value} if isinstance(rule, str) else rule(value)).items():
                if new in options:
                    raise TypeError(f"{name}() got multiple values for argument {new!r}")
                options[new] = item
        return stock(*args, **{**(defaults or {}), **options})

    return call
