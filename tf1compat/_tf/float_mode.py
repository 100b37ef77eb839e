"""Gives ops that run in a Python thread the arithmetic that they have in TensorFlow's own threads.

Those threads treat denormal floats as zero, so `tf.exp(-90.0)` is 0 there and nowhere else. The
setting belongs to each thread, and a new thread inherits it.
"""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar

import tensorflow.compat.v2 as tf

from tf1compat._tf.session_config import numpy_function

_Result = TypeVar("_Result")

# More than C's `fenv_t` takes on any platform.
_MODE_BYTES = 256
_c = ctypes.PyDLL("ucrtbase" if os.name == "nt" else None)


def as_in_pool(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """The function, which switches its thread to a pool's floating-point mode while it runs."""
    wanted = _mode_of_pools()

    def call(*arguments: Any) -> _Result:
        before = _current_mode()
        _c.fesetenv(wanted)
        try:
            return function(*arguments)
        finally:
            _c.fesetenv(before)

    return call


def _current_mode() -> ctypes.Array[ctypes.c_char]:
    mode = ctypes.create_string_buffer(_MODE_BYTES)
    _c.fegetenv(mode)
    return mode


@functools.cache
def _mode_of_pools() -> ctypes.Array[ctypes.c_char]:
    """Asks a pool of its own, since the script may keep all threads of the others waiting."""
    modes: list[ctypes.Array[ctypes.c_char]] = []
    config = tf.compat.v1.ConfigProto(
        device_count={"GPU": 0}, inter_op_parallelism_threads=1, use_per_session_threads=True
    )
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        session.run(numpy_function(lambda: modes.append(_current_mode()), [], []))
    return modes[0]
