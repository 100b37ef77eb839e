"""Overrides what TensorFlow's public API has fixed: an op's attribute, and graph mode."""

from __future__ import annotations

from contextlib import AbstractContextManager

import tensorflow.compat.v2 as tf

from tf1compat._tf import private


def set_integer(op: tf.Operation, attribute: str, value: int) -> None:
    """Changes an attribute of an op that no Session has run yet."""
    op._set_attr(attribute, tf.compat.v1.AttrValue(i=value))


def eager_mode() -> AbstractContextManager[None]:
    """Eager execution for one block, also after `disable_eager_execution`."""
    return private.lookup("eager_mode")()
