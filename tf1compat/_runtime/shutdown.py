"""Ends the layer's work when the process ends, and leaves it behind in a forked child.

A thread that returns from TensorFlow, or prints, while Python shuts down aborts the process. Stock
runners print a traceback when their Session closes, which is often a script's last step.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
import time
import weakref
from collections.abc import Iterable
from typing import Protocol

from tf1compat._tf import sessions
from tf1compat._tf.protocols import Session

_GRACE_SECONDS = 2.0


class Closable(Protocol):
    """The layer's state for one Session."""

    is_closed: bool

    def close(self, is_exiting: bool) -> None:
        """Ends its datasets and threads."""

    def sessions_with_iterators(self) -> list[Session]:
        """The Sessions that its datasets run in."""


_states: weakref.WeakSet[Closable] = weakref.WeakSet()
# For each thread, the Session that has to be closed before the thread ends, if there is one.
_threads: weakref.WeakKeyDictionary[threading.Thread, weakref.ref[Session] | None]
_threads = weakref.WeakKeyDictionary()


def install() -> None:
    """Registers the handlers for the exit and for forks."""
    atexit.register(_close_and_wait)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_abandon)


def close_at_exit(state: Closable) -> None:
    """Closes the state at exit, unless its Session has been closed by then."""
    _states.add(state)


def wait_at_exit(threads: Iterable[threading.Thread], session: Session | None = None) -> None:
    """Waits at exit for threads that end by themselves: with a Session, only if that is closed."""
    for thread in threads:
        if session is None or thread not in _threads:
            _threads[thread] = weakref.ref(session) if session else None


def _close_and_wait() -> None:
    """The one wait at exit. It is short, because a py_func may never return."""
    for state in list(_states):
        state.close(is_exiting=True)
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in filter(_threads.__contains__, threading.enumerate()):
        session = _threads[thread]
        if session is None or sessions.is_closed(session()):
            thread.join(max(deadline - time.monotonic(), 0))


def _abandon() -> None:
    """A child has none of the datasets' threads, so stopping or freeing them would hang."""
    for state in list(_states):
        state.is_closed = True
        for session in state.sessions_with_iterators():
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
