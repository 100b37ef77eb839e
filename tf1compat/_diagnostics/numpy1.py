"""Points to NumPy 1 after an error or an overflow that only NumPy 2's rules cause."""

from __future__ import annotations

import functools
import re
import sys
import threading
import warnings
from typing import Any

from tf1compat._diagnostics.log import warn_once

INSTALL = "pip install 'tf1compat[numpy1]'"

_PROMOTION = "NumPy 2 keeps a small type such as uint8 where NumPy 1 widened it"
# Pattern of the message: the change behind it. The type says less, since `py_func` replaces it.
_ERRORS = {
    r"Python integer -?\d+ out of bounds for u?int\d+": (
        "NumPy 2 refuses an integer that does not fit the type, where NumPy 1 widened or wrapped"
    ),
    "only 0-dimensional arrays can be converted to Python scalars": (
        "NumPy 1 took an array of one element for a number, and today's NumPy does not"
    ),
    "Unable to avoid copy while creating an array": (
        "In NumPy 1, copy=False still copied where it had to"
    ),
    r"was removed (from the \w+ class )?in (the )?NumPy 2\.0": "NumPy 1 had this name",
    "unexpected keyword argument 'newshape'": "NumPy 1 had this argument",
}


@functools.cache
def install() -> None:
    """Follows such an uncaught error, or such a warning, with a line that names the remedy."""
    show_error, show_thread_error = sys.excepthook, threading.excepthook
    show_warning = warnings.showwarning

    def excepthook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        show_error(kind, error, traceback)
        explain_error(error)

    def thread_excepthook(arguments: threading.ExceptHookArgs) -> None:
        show_thread_error(arguments)
        explain_error(arguments.exc_value)

    def showwarning(message: Any, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        show_warning(message, category, *args, **kwargs)
        if category is RuntimeWarning and str(message).startswith("overflow encountered in scalar"):
            _advise(f"{_PROMOTION}, so this result may be wrong")

    sys.excepthook, threading.excepthook = excepthook, thread_excepthook
    warnings.showwarning = showwarning


def explain_error(error: BaseException | None) -> None:
    """Logs the remedy if NumPy 2 is behind the error, or behind the one that caused it."""
    if error is None:
        return
    # NumPy reports `row[0] = one_element_array` as a ValueError with such a cause.
    text = f"{error} {error.__cause__ or error.__context__}"
    for pattern, change in _ERRORS.items():
        if re.search(pattern, text):
            _advise(change)


def _advise(change: str) -> None:
    if not getattr(sys.modules.get("numpy"), "__version__", "1.").startswith("1."):
        warn_once(f"{change}. For NumPy 1's behaviour, run: {INSTALL} [numpy1]")
