"""Lets the threads of closed Sessions finish before Python shuts down.

A stock runner prints a traceback when its Session closes, which is often a script's last step. If
Python shuts down while a daemon thread is printing, it aborts the process.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Iterable
from typing import Any

from tf1compat import _tensorflow

_GRACE_SECONDS = 2.0
_sessions: weakref.WeakKeyDictionary[threading.Thread, weakref.ref[Any]]
_sessions = weakref.WeakKeyDictionary()


def watch(threads: Iterable[threading.Thread], session: Any) -> None:
    """Notes threads that end by themselves once the Session is closed."""
    _sessions.update(dict.fromkeys(threads, weakref.ref(session)))


def wait_for_threads() -> None:
    """Waits for those whose Session is closed, but not for long: a `py_func` may be blocked."""
    deadline = time.monotonic() + _GRACE_SECONDS
    for thread in threading.enumerate():
        if (session := _sessions.get(thread)) and _tensorflow.is_closed(session()):
            thread.join(max(deadline - time.monotonic(), 0))
