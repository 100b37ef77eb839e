"""Explains a restore that fails because RNN variables had other names before TF 1.2."""

from __future__ import annotations

import functools
from typing import Any

from tf1compat.shims._core import Patch, record

_NAME = "tensorflow.train.Saver.restore"


def explain_old_names() -> None:
    """Adds advice to the `NotFoundError` of `Saver.restore`, where there is some to give."""
    import tensorflow.compat.v1 as tf

    stock = tf.train.Saver.restore

    @functools.wraps(stock)
    def restore(self: Any, sess: Any, save_path: str) -> None:
        try:
            stock(self, sess, save_path)
        except tf.errors.NotFoundError as error:
            from ._old_keys import advice

            if tf.executing_eagerly() or not (text := advice(self, sess.graph, save_path)):
                raise
            record(_NAME)
            # Without the op, whose traceback is in the message and would follow the advice again.
            raise tf.errors.NotFoundError(None, None, f"{error.message}\n\n{text}") from None

    tf.train.Saver.restore = restore


SHIMS = [Patch(_NAME, explain_old_names, "a Saver that maps the old names to the variables")]
