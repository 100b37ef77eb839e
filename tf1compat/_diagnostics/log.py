"""The "tf1compat" logger, through which the layer prints its lines."""

from __future__ import annotations

import functools
import logging
import sys
from collections.abc import Hashable
from typing import Any

_PREFIX = "tf1compat: "
_LONGEST_QUOTE = 80


class _Logger(logging.Logger):
    """A logger that stays on when `dictConfig` or `fileConfig` disables those it does not name."""

    def __setattr__(self, name: str, value: Any) -> None:
        is_disabling = name == "disabled" and value
        if not (is_disabling and sys._getframe(1).f_globals.get("__name__") == "logging.config"):
            super().__setattr__(name, value)


class _StderrHandler(logging.StreamHandler):
    """Writes to whatever `sys.stderr` is at the time, since scripts replace it."""

    def __init__(self) -> None:
        logging.Handler.__init__(self)
        self.setFormatter(logging.Formatter(_PREFIX + "%(message)s"))

    @property
    def stream(self) -> Any:
        return sys.stderr


def _create_logger() -> logging.Logger:
    """The logger, independent of the root logger, with any level and handlers it already has."""
    created = logging.getLogger("tf1compat")
    created.__class__ = _Logger
    created.propagate = False
    created.setLevel(created.level or logging.INFO)
    if not created.handlers:
        created.addHandler(_StderrHandler())
    return created


logger = _create_logger()
_warned: set[Hashable] = set()


def warn_once(message: str, key: Hashable = None) -> None:
    """Logs a warning, unless one with the same key has been logged. The default key is its text."""
    if (key or message) not in _warned:
        _warned.add(key or message)
        logger.warning(message, stacklevel=2)


def add_note(error: BaseException, line: str) -> None:
    """Adds a line to the error's traceback, which a script that catches the error does not show."""
    vars(error).setdefault("__notes__", []).append(_PREFIX + line)
    if sys.version_info < (3, 11):
        _print_notes_at_exit()


@functools.cache
def _print_notes_at_exit() -> None:
    print_traceback = sys.excepthook

    def print_with_notes(kind: Any, error: BaseException, frames: Any) -> None:
        print_traceback(kind, error, frames)
        for note in getattr(error, "__notes__", ()):
            print(note, file=sys.stderr)

    sys.excepthook = print_with_notes


def quoted(text: bytes) -> str:
    """Bytes from the user's data, quoted on one line."""
    shown = text.decode(errors="backslashreplace")
    return repr(shown if len(text) <= 4 * _LONGEST_QUOTE else shown[:_LONGEST_QUOTE] + "...")


def forget_warnings() -> None:
    """Lets `warn_once` repeat what it has logged so far."""
    _warned.clear()


def set_verbose(verbose: bool) -> None:
    """Shows or hides the DEBUG lines, which give each decision of the compiler and the runtime."""
    logger.setLevel(logging.DEBUG if verbose else logging.INFO)
