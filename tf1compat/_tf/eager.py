"""The private parts of TensorFlow that `tf.contrib.eager` needs, each checked at its first use."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from .api_modules import _require


def iterator_class() -> type:
    """The class of `iter(dataset)`."""
    return _require("tensorflow.python.data.ops.iterator_ops:OwnedIterator")


def device_names() -> list[str]:
    """The full names of the eager context's devices."""
    context = _require("tensorflow.python.eager.context:context")()
    context.ensure_initialized()
    return context.devices()


def scalar_summary(name: str, value: Any) -> None:
    """`tf.contrib.summary.scalar`, which takes its step from the global step."""
    _require("tensorflow.python.ops.summary_ops_v2:scalar")(name, value)


@contextlib.contextmanager
def after_each_new_variable(callback: Callable[[Any], None]) -> Iterator[None]:
    """Passes each resource variable that is made during the `with` block to `callback`.

    A variable creator would miss those made by calling their class, which `tfe.Variable` is.
    """
    cls = _require("tensorflow.python.ops.resource_variable_ops:ResourceVariable")
    stock = cls.__init__

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        stock(self, *args, **kwargs)
        callback(self)

    cls.__init__ = initialize
    try:
        yield
    finally:
        cls.__init__ = stock
