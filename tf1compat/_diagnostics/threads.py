"""What the script's threads are doing at this moment."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from tf1compat._diagnostics.reasons import users_line

_STANDARD_LIBRARY = os.path.dirname(threading.__file__) + os.sep
_NOTEBOOK_PACKAGES = ("IPython.", "ipykernel.")


def places() -> dict[threading.Thread, str]:
    """The "file:line" of each thread that is running the user's code."""
    frames = sys._current_frames()
    own = [t for t in threading.enumerate() if not t.__module__.startswith(_NOTEBOOK_PACKAGES)]
    found = {thread: _place(frames.get(thread.ident or 0)) for thread in own}
    return {thread: place for thread, place in found.items() if place}


def places_inside(function: Callable[..., Any]) -> list[str]:
    """The user's lines that threads have reached from a call of the function."""
    frames = [frame for frame in sys._current_frames().values() if _is_inside(frame, function)]
    return sorted(filter(None, set(map(_place, frames))))


def awaited(
    thread: threading.Thread, joins: Mapping[Callable[..., Any], str]
) -> list[threading.Thread]:
    """The threads whose end this one is waiting for.

    Args:
        thread: Any thread.
        joins: The functions that wait, each with its variable that holds one thread or several.
    """
    variables = {function.__code__: name for function, name in joins.items()}
    for frame, _ in _stack(sys._current_frames().get(thread.ident or 0)):
        if frame.f_code in variables:
            others = frame.f_locals.get(variables[frame.f_code]) or ()
            return [others] if isinstance(others, threading.Thread) else list(others)
    return []


def _is_inside(frame: FrameType, function: Callable[..., Any]) -> bool:
    return any(caller.f_code is function.__code__ for caller, _ in _stack(frame))


def _place(frame: FrameType | None) -> str | None:
    lines = ((caller.f_code.co_filename, line) for caller, line in _stack(frame))
    return users_line(line for line in lines if not line[0].startswith(_STANDARD_LIBRARY))


def _stack(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    return traceback.walk_stack(frame) if frame else iter(())
