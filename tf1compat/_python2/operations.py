"""What translated code calls where Python 2's behaviour depends on the type of a value."""

from __future__ import annotations

import functools
import io
import operator
import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

_CONTROL_CHARACTERS = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def divide(left: Any, right: Any) -> Any:
    """`left / right`, which rounds down between integers, NumPy's and TensorFlow's included."""
    if _is_integral(left) and _is_integral(right):
        return left // right
    # Tensors and Dimensions still have the methods that Python 2 called.
    for method, first, second in (("__div__", left, right), ("__rdiv__", right, left)):
        if hasattr(type(first), method):
            quotient = getattr(first, method)(second)
            if quotient is not NotImplemented:
                return quotient
    return left / right


def divide_in_place(left: Any, right: Any) -> Any:
    """`left /= right`."""
    if hasattr(type(left), "__idiv__"):
        return left.__idiv__(right)
    if _is_integral(left) and _is_integral(right):
        return operator.ifloordiv(left, right)
    if hasattr(type(left), "__itruediv__"):
        return operator.itruediv(left, right)
    return divide(left, right)


def _is_integral(value: Any) -> bool:
    if isinstance(value, list | tuple | range):  # As in `array / [2, 4]`.
        return all(map(_is_integral, value))
    return isinstance(value, int) or _numpy_kind(value) in ("b", "i", "u")


def _numpy_kind(value: Any) -> str | None:
    """None for all but NumPy's own values. A pandas column, for one, always divided truly."""
    is_numpy = hasattr(type(value), "__array_interface__") and hasattr(value, "dtype")
    return value.dtype.kind if is_numpy else None


def sort(items: list, cmp: Any = None, key: Any = None, reverse: bool = False) -> None:
    """`list.sort`, with a comparison function as its first argument."""
    if cmp is None:
        items.sort(key=key, reverse=reverse)
    else:
        compared = functools.cmp_to_key(cmp)
        items.sort(key=lambda item: compared(key(item) if key else item), reverse=reverse)


def _decode(text: str, encoding: str = "ascii", errors: str = "strict") -> str:
    """A `str` has been decoded already, so only an encoding that cannot hold it is an error."""
    return text.encode(encoding, errors).decode(encoding, errors)


def decoding(unicode: Any) -> Any:
    """What `unicode(text, encoding)` calls. A module's own `unicode` is left alone."""

    def decode(text: Any, *args: Any, **kwargs: Any) -> str:
        return (_decode if isinstance(text, str) else str)(text, *args, **kwargs)

    return decode if unicode is str else unicode


def _method(function: Callable) -> Callable[[Any], Callable]:
    return lambda owner: functools.partial(function, owner)


# Name: (the types that had it, how to get it from one of them).
OLD_ATTRIBUTES: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "decode": (str, _method(_decode)),
    "has_key": (Mapping, _method(operator.contains)),
    "iteritems": (Mapping, _method(lambda mapping: iter(mapping.items()))),
    "iterkeys": (Mapping, _method(iter)),
    "itervalues": (Mapping, _method(lambda mapping: iter(mapping.values()))),
    "viewitems": (Mapping, operator.attrgetter("items")),
    "viewkeys": (Mapping, operator.attrgetter("keys")),
    "viewvalues": (Mapping, operator.attrgetter("values")),
    "message": (BaseException, lambda error: error.args[0] if len(error.args) == 1 else ""),
    "next": (Iterator, _method(next)),
    "sort": (list, _method(sort)),
    "xreadlines": (io.IOBase, _method(iter)),
    "func_code": (object, operator.attrgetter("__code__")),
    "func_defaults": (object, operator.attrgetter("__defaults__")),
    "func_name": (object, operator.attrgetter("__name__")),
    "im_func": (object, operator.attrgetter("__func__")),
    "im_self": (object, operator.attrgetter("__self__")),
}


def attribute(owner: Any, name: str) -> Any:
    """`owner.name`, for a name in `OLD_ATTRIBUTES`. An object's own attribute comes first."""
    kind, get = OLD_ATTRIBUTES[name]
    if type(owner) is list and name == "sort":  # Still there, but without `cmp`.
        return get(owner)
    try:
        return getattr(owner, name)
    except AttributeError:
        if not isinstance(owner, kind):
            raise
    return get(owner)


def list_if_view(value: Any) -> Any:
    """The result of `keys()`, `values()` or `items()`, which for a dictionary was a list."""
    return list(value) if isinstance(value, ItemsView | KeysView | ValuesView) else value


def keep_inherited_hash(cls: type) -> type:
    """Undoes Python 3's rule that a class with `__eq__` but no `__hash__` is unhashable."""
    cls.__hash__ = cls.__mro__[1].__hash__  # type: ignore[method-assign]
    return cls


def keep_from_autograph(function: Any) -> Any:
    """Marks a function as converted already, without wrapping it or importing TensorFlow."""
    function.autograph_info__ = None
    return function


def passing_text(py_func: Any) -> Any:
    """Makes `tf.py_func` pass text to its function as `str`. Any other `py_func` is left alone."""
    if not str(getattr(py_func, "__module__", "")).startswith(("tensorflow.", "tf1compat.")):
        return py_func

    def py_func_passing_text(func: Callable, *args: Any, **kwargs: Any) -> Any:
        @functools.wraps(func)
        def call_with_text(*values: Any) -> Any:
            return func(*map(_as_text, values))

        return py_func(call_with_text, *args, **kwargs)

    return py_func_passing_text


def _as_text(value: Any) -> Any:
    """Decodes a string tensor's value, unless it holds binary data such as an encoded image."""
    if _numpy_kind(value) == "O":
        items = [_as_text(item) for item in value.flat]
        if all(isinstance(item, str) for item in items):
            value = value.copy()
            value.put(range(value.size), items)
    elif isinstance(value, bytes) and not _CONTROL_CHARACTERS.search(value):
        try:
            return value.decode()
        except UnicodeDecodeError:
            pass
    return value
