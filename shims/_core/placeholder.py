"""What a script gets for a name that TensorFlow 1.15 had and that has no implementation.

Old projects import, subclass and decorate with far more than one run uses. A placeholder allows
those three, and raises on anything else.
"""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from . import advice, callers, manifest, syntax, usage

_OPERATORS = """abs add and array bool contains delitem enter exit float floordiv format fspath ge
    getitem gt index int invert iter le len lt matmul mod mul neg next or pos pow radd rand
    rfloordiv rmatmul rmod rmul ror rpow rsub rtruediv rxor setitem str sub truediv xor"""


class UnimplementedNameError(AttributeError, NotImplementedError):
    """A script used a placeholder."""


@functools.cache
def placeholder(name: str) -> Any:
    """The placeholder for a dotted name. `except` needs a real class, so exceptions get one."""
    definition = manifest.lookup(name)
    if definition and definition.kind == "exception":
        return _base_class(name, Exception)
    return Placeholder(name)


class Placeholder:
    """Stands for a function, a class or a value, and raises when it is used."""

    def __init__(self, name: str) -> None:
        vars(self).update(_name=name, __name__=name.rpartition(".")[2])

    def __repr__(self) -> str:
        return f"<{self._name}, which is not implemented>"

    def __call__(self, *args: Any, **kwargs: Any) -> Placeholder:
        """As a decorator, takes the place of what it decorates. Any other call raises."""
        if not syntax.is_decorating(callers.asker(), args):
            _refuse(self._name)
        return self

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        return (_base_class(self._name, object),)

    def __instancecheck__(self, instance: object) -> bool:
        return self.__subclasscheck__(type(instance))

    def __subclasscheck__(self, subclass: type) -> bool:
        if issubclass(subclass, _base_class(self._name, object)):
            return True
        # Any other class may live on under a new name, or in a subclass, and have instances.
        definition = manifest.lookup(self._name)
        if not (definition and definition.kind == "class" and ".contrib." in definition.origin):
            _refuse(self._name)
        return False

    def __eq__(self, other: object) -> bool:
        definition = manifest.lookup(self._name)
        if other is not self and definition and definition.kind == "value":
            _refuse(self._name)
        return other is self

    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # Libraries probe any object for their own marks.
            raise AttributeError(advice.message(vars(self).get("_name", "")))
        _refuse(self._name)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        _refuse(self._name)


def _operate(self: Placeholder, *args: Any, **kwargs: Any) -> NoReturn:
    _refuse(self._name)


for _operator in _OPERATORS.split():
    setattr(Placeholder, f"__{_operator}__", _operate)


@functools.cache
def _base_class(name: str, base: type) -> type:
    """A class that can be subclassed, and has no instances."""

    def create(*args: Any, **kwargs: Any) -> NoReturn:
        _refuse(name)

    module, _, short_name = name.rpartition(".")
    return type(short_name, (base,), {"__module__": module, "__new__": create, "__init__": create})


def _refuse(name: str) -> NoReturn:
    location = callers.users_line()
    usage.record_unimplemented(name, location)
    raise UnimplementedNameError(f"{location}: {advice.message(name)}")
