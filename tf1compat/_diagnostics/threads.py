"""What the script's threads are doing at this moment."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from types import FrameType
from typing import Any

from tf1compat._diagnostics.reasons import users_line

_STANDARD_LIBRARY = os.path.dirname(threading.__file__) + os.sep


def places() -> dict[threading.Thread, str]:
    """The "file:line" of each thread that is running the user's code."""
    frames = sys._current_frames()
    found = {thread: _place(frames.get(thread.ident or 0)) for thread in threading.enumerate()}
    return {thread: place for thread, place in found.items() if place}


def places_inside(function: Callable[..., Any]) -> list[str]:
    """The user's lines that threads have reached from a call of the function."""
    frames = [frame for frame in sys._current_frames().values() if _is_inside(frame, [function])]
    return sorted(filter(None, set(map(_place, frames))))


def is_inside(thread: threading.Thread, functions: Collection[Callable[..., Any]]) -> bool:
    """Whether the thread is in a call of one of the functions."""
    return _is_inside(sys._current_frames().get(thread.ident or 0), functions)


def _is_inside(frame: FrameType | None, functions: Collection[Callable[..., Any]]) -> bool:
    codes = {function.__code__ for function in functions}
    return any(caller.f_code in codes for caller, _ in _stack(frame))


def _place(frame: FrameType | None) -> str | None:
    lines = ((caller.f_code.co_filename, line) for caller, line in _stack(frame))
    return users_line(line for line in lines if not line[0].startswith(_STANDARD_LIBRARY))


def _stack(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    return traceback.walk_stack(frame) if frame else iter(())
