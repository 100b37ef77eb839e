"""The "tf1compat" logger, through which the layer prints its lines."""

from __future__ import annotations

import logging
import sys
from typing import Any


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
        self.setFormatter(logging.Formatter("tf1compat: %(message)s"))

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
_warned: set[str] = set()


def warn_once(message: str) -> None:
    """Logs a warning, unless the same text has been logged before."""
    if message not in _warned:
        _warned.add(message)
        logger.warning(message, stacklevel=2)


def forget_warnings() -> None:
    """Lets `warn_once` repeat what it has logged so far."""
    _warned.clear()


def set_verbose(verbose: bool) -> None:
    """Shows or hides the DEBUG lines, which give each decision of the compiler and the runtime."""
    logger.setLevel(logging.DEBUG if verbose else logging.INFO)
