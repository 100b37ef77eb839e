"""Lets optimizers and moving averages make their variables in a scope with `reuse=True`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.training import slot_creator


def create_under_reuse(on_use: Callable[[], None]) -> None:
    """Makes a slot that does not exist, where TensorFlow would raise. One that exists is reused.

    Args:
        on_use: Called for each slot that is asked for under `reuse=True`.
    """
    stock = getattr(slot_creator, "_create_slot_var", None)
    if stock is None:  # Then only the scripts that need this fail, with TensorFlow's own error.
        return

    @functools.wraps(stock)
    def create_slot(*args: Any, **kwargs: Any) -> Any:
        scope = tf.get_variable_scope()
        if scope.reuse is not True:
            return stock(*args, **kwargs)
        on_use()
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE, auxiliary_name_scope=False):
            return stock(*args, **kwargs)

    slot_creator._create_slot_var = create_slot
