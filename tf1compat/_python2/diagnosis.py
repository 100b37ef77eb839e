"""Recognises the errors that Python 2 code runs into on Python 3."""

from __future__ import annotations

import builtins
from pathlib import Path

from tf1compat._python2 import old_builtins, stdlib, syntax

_DICT_METHODS = ("has_key", "iteritems", "iterkeys", "itervalues")


def suggest_flag(error: BaseException) -> str | None:
    """A line that recommends --python2, if that would have avoided the error."""
    cause = _python2_cause(error)
    if cause is None:
        return None
    return f"{cause}. Pass --python2, before the script's name, to translate it. [python2-source]"


def _python2_cause(error: BaseException) -> str | None:
    match error:
        case SyntaxError(filename=str(path)) if _parses_as_python2(path):
            return f"{path} is written in Python 2"
        case NameError(name=name) if name in old_builtins.NAMES and not hasattr(builtins, name):
            return f"'{name}' is a Python 2 builtin"
        case ModuleNotFoundError(name=name) if name in stdlib.RENAMED:
            return f"'{name}' is a Python 2 module"
        case AttributeError(name=name, obj=dict()) if name in _DICT_METHODS:
            return f"'{name}' is a Python 2 method"
    return None


def _parses_as_python2(path: str) -> bool:
    try:
        tree = syntax.parse(Path(path).read_bytes(), path)
        # Some errors, such as `return` outside a function, come only after parsing.
        return tree is not None and bool(compile(tree, path, "exec", dont_inherit=True))
    except (OSError, SyntaxError, ValueError):
        return False
