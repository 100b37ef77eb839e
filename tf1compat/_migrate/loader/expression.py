"""Turns the name after `FILE.py:` into a function that builds everything anew at each call."""

from __future__ import annotations

import ast
import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, ModuleType
from typing import Any

from tf1compat._diagnostics.errors import UsageError

_Arguments = tuple[Sequence[Any], Mapping[str, Any]]
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def function_of(expression: ast.expr, module: ModuleType, path: str) -> Callable[..., Any]:
    """The function that an expression names, or one that evaluates it if it is a call.

    Raises:
        UsageError: The module, which is the file `path`, has no such function.
    """
    names = vars(module)
    if not any(isinstance(node, ast.Call) for node in ast.walk(expression)):
        return _named(expression, names, path)
    code = compile(ast.Expression(expression), "<command line>", "eval")

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            value = eval(code, names)
            return value if isinstance(expression, ast.Call) else value(*args, **kwargs)
        except Exception as error:
            innermost = traceback.extract_tb(error.__traceback__)[-1]
            if innermost.filename not in (code.co_filename, __file__):
                raise
            raise UsageError(f"cannot call {path}:{ast.unparse(expression)}: {error}") from None

    return function


def last_name(expression: ast.expr) -> str | None:
    """The name of the function, class or method that the expression ends with."""
    if isinstance(expression, ast.Call):
        return last_name(expression.func)
    return getattr(expression, "id", None) or getattr(expression, "attr", None)


def _named(expression: ast.expr, names: dict[str, Any], path: str) -> Callable[..., Any]:
    def evaluate(node: ast.expr) -> Any:
        try:
            return eval(ast.unparse(node), names)
        except (NameError, AttributeError, LookupError):
            return None

    found = evaluate(expression)
    if not callable(found) or (isinstance(expression, ast.Name) and expression.id not in names):
        raise UsageError(f"{path} has no function '{ast.unparse(expression)}'")
    if isinstance(expression, ast.Attribute):
        owner, name = evaluate(expression.value), expression.attr
        is_class = inspect.isclass(owner)
        if is_class and isinstance(inspect.getattr_static(owner, name, None), FunctionType):
            return _Method(owner, name)
    return found


class _Method:
    """Makes an object and calls its method, sharing the arguments out between the two.

    Positional ones fill the required parameters of the class, and then those of the method. A named
    one goes to each that has a parameter of its name.
    """

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self._name = owner, name
        self._first = dict(inspect.signature(owner).parameters)
        self._second = dict(list(inspect.signature(getattr(owner, name)).parameters.items())[1:])

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        first, second = self._share(args, kwargs)
        method = getattr(self.owner, self._name)
        try:
            inspect.signature(self.owner).bind(*first[0], **first[1])
            inspect.signature(method).bind(None, *second[0], **second[1])
        except TypeError as error:
            raise UsageError(f"cannot call {method.__qualname__}: {error} (see --arg)") from None
        return getattr(self.owner(*first[0], **first[1]), self._name)(*second[0], **second[1])

    def _share(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[_Arguments, ...]:
        takes_positions = any(p.kind <= p.VAR_POSITIONAL for p in self._second.values())
        required = [
            p
            for p in self._first.values()
            if p.kind in _POSITIONAL and p.default is p.empty and p.name not in kwargs
        ]
        count = len(required) if takes_positions else len(args)
        first = {k: v for k, v in kwargs.items() if k in self._first or k not in self._second}
        second = {k: v for k, v in kwargs.items() if k in self._second}
        return (args[:count], first), (args[count:], second)
