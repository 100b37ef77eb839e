"""`tf.name_scope(name, [tensors])`, which ran until TF 1.12 checked its second argument."""

from __future__ import annotations

from typing import Any

from . import _usage


def accept_values_second(stock: type) -> type:
    """A `name_scope` that takes a list of tensors where `default_name` belongs."""

    class name_scope(stock):
        __doc__ = stock.__doc__

        def __init__(self, name: str | None, default_name: Any = None, values: Any = None) -> None:
            if isinstance(default_name, list | tuple) and isinstance(values, str | None):
                _usage.record("tensorflow.name_scope")
                default_name, values = values, default_name
            super().__init__(name, default_name, values)

    return name_scope
