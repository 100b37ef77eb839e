"""The cache's one call of Python, which asks for the memory of a new entry."""

from __future__ import annotations

import atexit
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable

import numpy as np
import tensorflow.compat.v2 as tf

from tf1compat._diagnostics import cache_usage
from tf1compat._tf import datasets, private

# A full cache asks again after at most this many misses, since another pipeline may have ended.
_LONGEST_PAUSE = 1024
_CLOSED = -(2**40)
# A call that was cancelled never counts itself out.
_EXIT_SECONDS = 1.0


class Admission:
    """Decides whether a store may keep an entry. Each key gets memory only once."""

    def __init__(self, limit: int) -> None:
        self._limit, self._refusals = limit, 0
        self._numbers = itertools.count(1)
        self._by_ticket: dict[int, _Reservation] = {}
        self._by_fingerprint = weakref.WeakValueDictionary[int, _Reservation]()
        # Guards all of the above. It is taken before the lock of `cache_usage`.
        self._lock = threading.Lock()

    def decide(
        self, fingerprint: np.ndarray, size: np.ndarray
    ) -> tuple[np.int64, np.ndarray, np.int64]:
        """Reserves the memory of an entry, if there is room and its key has none yet.

        Several threads may miss one key before the first of them has stored it. Of two keys with
        the same fingerprint, the second is computed in every epoch.

        Returns:
            A new number for the entry, or 0 if it is refused; a ticket, which holds the memory for
            as long as it lives; and how many misses should pass before the next call.
        """
        with self._lock:
            is_new = int(fingerprint) not in self._by_fingerprint
            if is_new and cache_usage.reserve(int(size), self._limit):
                self._refusals = 0
                reservation = self._by_fingerprint[int(fingerprint)] = _Reservation(int(size))
                ticket = datasets.ticket_for(reservation, self._by_ticket)
                return np.int64(next(self._numbers)), ticket, np.int64(0)
            self._refusals += is_new
            pause = min(self._refusals**3, _LONGEST_PAUSE)
        return np.int64(0), np.zeros(1, np.int64), np.int64(pause)


class _Reservation:
    def __init__(self, size: int) -> None:
        weakref.finalize(self, cache_usage.release, size).atexit = False


class ExitGate:
    """Keeps the threads of an eager dataset from calling Python once the interpreter exits.

    Such a call would never return, and the iterator's destructor would wait for it. A Session's
    datasets need no gate, because the runtime stops them in time.
    """

    def __init__(self) -> None:
        # The handle of a counter. A `tf.Variable` would be mirrored inside a strategy's scope.
        self._calls: tf.Tensor | None = None
        with tf.init_scope(), tf.device("/cpu:0"):
            if tf.executing_eagerly():
                name = f"tf1compat_calls_{id(self)}"
                self._calls = tf.raw_ops.VarHandleOp(dtype=tf.int64, shape=[], shared_name=name)
                tf.raw_ops.AssignVariableOp(resource=self._calls, value=np.int64(0))
                # On older TensorFlow the outermost graph owns the py_func, and Keras'
                # `clear_session` would let go of it. A function's graph would keep the entries.
                self._graph = tf.compat.v1.get_default_graph()
                while self._graph.building_function:
                    self._graph = self._graph.outer_graph
                atexit.register(self._close, os.getpid())

    def replace_if(
        self, condition: tf.Tensor, value: tf.Tensor, other: Callable[[], tf.Tensor]
    ) -> tf.Tensor:
        """`datasets.replace_if`, for an `other` that calls Python."""
        if self._calls is None:
            return datasets.replace_if(condition, value, other)
        with tf.control_dependencies([value]):
            is_open = self._add(1) > 0
        result = datasets.replace_if(condition & is_open, value, other)
        with tf.control_dependencies([result]):
            self._add(-1)
        return result

    def _add(self, amount: int) -> tf.Tensor:
        step = tf.constant(amount, tf.int64)
        added = tf.raw_ops.AssignAddVariableOp(resource=self._calls, value=step)
        with tf.control_dependencies([added]):
            return tf.raw_ops.ReadVariableOp(resource=self._calls, dtype=tf.int64)

    def _close(self, process: int) -> None:
        if os.getpid() != process:
            return
        deadline = time.monotonic() + _EXIT_SECONDS
        with private.lookup("eager_mode")():
            self._add(_CLOSED)
            while self._add(0).numpy() != _CLOSED and time.monotonic() < deadline:
                time.sleep(0.001)
