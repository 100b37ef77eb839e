"""Replaces functions and methods of TensorFlow, for the life of the process."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private
from tf1compat._tf.protocols import Session

# The values for a call, by the `ref()` of the tensors that they replace.
Feeds = dict[Any, Any]
# Runs (targets, fetches, feeds), and returns the values of the fetches.
Run = Callable[[Sequence[tf.Operation], Sequence[tf.Tensor], Feeds], list[Any]]

_NO_OPTIONS = tf.compat.v1.RunOptions()


def wrap(key: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a function of `private.PATCHED` with one that calls `wrapper(stock, *arguments)`."""
    module, _, path = private.PATCHED[key].partition(":")
    owner_path, _, name = path.rpartition(".")
    owner = private.resolve(f"{module}:{owner_path}")
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        return wrapper(stock, *args, **kwargs)

    setattr(owner, name, replacement)


def wrap_run(handler_of: Callable[[Session], Callable[..., list[Any]] | None]) -> None:
    """Lets a handler take over each `Session.run`, once its fetches and feeds are flat.

    Args:
        handler_of: Gives a Session's handler, or None to leave the call alone. The handler gets the
            targets, the fetches, the feeds, the RunOptions, and the stock `Run`.
    """

    def run(stock: Any, session: Session, partial_run: Any, *call: Any) -> list[Any]:
        handler = handler_of(session)
        if handler is None or partial_run is not None:
            return stock(session, partial_run, *call)
        *wanted, options, metadata = call
        given = _read_options(options) if options else _NO_OPTIONS
        return handler(*wanted, given, lambda *rest: stock(session, None, *rest, options, metadata))

    wrap("session_run", run)


def _read_options(buffer: Any) -> tf.compat.v1.RunOptions:
    return tf.compat.v1.RunOptions.FromString(private.lookup("read_buffer")(buffer))
