"""Shows the calls that reach TensorFlow's Sessions, beneath the layer."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

from tf1compat._tf import patches, private
from tf1compat._tf.protocols import Session


@dataclasses.dataclass(frozen=True)
class Call:
    """One call, as TensorFlow is about to run it.

    Attributes:
        roots: The names of its targets, and of the ops that it fetches from.
        feeds: The values that it feeds, by the names of their tensors.
    """

    session: Session
    roots: tuple[str, ...]
    feeds: dict[str, Any]


_listeners: list[Callable[[Call], None]] = []


@contextlib.contextmanager
def listening(listener: Callable[[Call], None]) -> Iterator[None]:
    """Calls the listener before each call of any Session, in the thread that makes it."""
    _install()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@functools.cache
def _install() -> None:
    name_of = private.lookup("operation_name")

    def announce(stock: Any, session: Session, *arguments: Any) -> Any:
        if listeners := tuple(_listeners):
            _, feeds, fetches, targets, _ = arguments
            roots = tuple(map(name_of, [*(tensor.oper for tensor in fetches), *targets]))
            values = {f"{name_of(key.oper)}:{key.index}": value for key, value in feeds.items()}
            for listener in listeners:
                listener(Call(session, roots, values))
        return stock(session, *arguments)

    patches.wrap("session_call", announce)
