"""Turns the name after `FILE.py:` into a function that builds everything anew at each call."""

from __future__ import annotations

import ast
import inspect
import traceback
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from tf1compat._diagnostics.errors import UsageError


def function_of(expression: ast.expr, module: ModuleType, path: str) -> Callable[..., Any]:
    """The function that an expression names, or one that evaluates it if it is a call.

    Raises:
        UsageError: The module, which is the file `path`, has no such function.
    """
    names = vars(module)
    if not any(isinstance(node, ast.Call) for node in ast.walk(expression)):
        return _named(expression, names, path)
    # A real function, so that the tensors among the globals that it spells can be found.
    text = ast.unparse(expression)
    evaluate = eval(compile(f"lambda: {text}", "<command line>", "eval"), names)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return evaluate() if isinstance(expression, ast.Call) else evaluate()(*args, **kwargs)
        except Exception as error:
            innermost = traceback.extract_tb(error.__traceback__)[-1]
            if innermost.filename not in (evaluate.__code__.co_filename, __file__):
                raise
            raise UsageError(f"cannot call {path}:{text}: {error}") from None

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
            return _method(owner, name)
    return found


def _method(owner: type, name: str) -> Callable[..., Any]:
    """A function that makes an object and calls its method, sharing its arguments out to the two.

    Positional ones fill the required parameters of the class, and then those of the method. A named
    one goes to each that has a parameter of its name.
    """
    of_class = inspect.signature(owner)
    of_method = inspect.signature(MethodType(getattr(owner, name), owner))

    def function(*args: Any, **kwargs: Any) -> Any:
        count = len(args)
        if any(p.kind <= p.VAR_POSITIONAL for p in of_method.parameters.values()):
            unnamed = (p for p in of_class.parameters.values() if p.name not in kwargs)
            count = sum(p.kind < p.VAR_POSITIONAL and p.default is p.empty for p in unnamed)
        second = {k: v for k, v in kwargs.items() if k in of_method.parameters}
        first = {k: v for k, v in kwargs.items() if k in of_class.parameters or k not in second}
        try:
            of_class.bind(*args[:count], **first)
            of_method.bind(*args[count:], **second)
        except TypeError as error:
            raise UsageError(f"cannot call {owner.__name__}.{name}: {error} (see --arg)") from None
        return getattr(owner(*args[:count], **first), name)(*args[count:], **second)

    return function
