"""Recognises the errors that Python 2 code runs into on Python 3."""

from __future__ import annotations

import ast
import builtins
import os
import re
import traceback
from importlib.machinery import PathFinder
from pathlib import Path
from types import FrameType

from tf1compat._diagnostics.installed import is_installed
from tf1compat._python2 import old_builtins, operations, stdlib, syntax

_LISTS = "range|map|filter|zip|dict_keys|dict_values|dict_items"
# Pattern of an error's message: how Python 2 differed. Python 3 code can make the same mistakes, so
# these count only in a file that Python 2 could have run.
_DIFFERENCES = {
    rf"'({_LISTS})' (object|and)|(type|and|not) .({_LISTS})['\"]|<({_LISTS}) object": (
        "range, map, filter, zip and a dictionary's keys, values and items were lists"
    ),
    r"for >>: 'builtin_function_or_method'": "'print >>file' wrote to a file",
    r"'cmp' is an invalid keyword|keyword argument 'cmp'|sort\(\) takes no positional"
    r"|sorted expected 1 argument": "sorting took a comparison function",
    r"'ascii' codec can't decode|write\(\) argument must be str, not bytes"
    r"|'utf-8' codec can't decode byte 0x80 in position 0": "pickles were read and written as text",
    r"iter\(\) returned non-iterator": "an iterator's method was called 'next'",
}
_NOT_AN_INTEGER = (
    r"float\d*' object cannot be interpreted as an integer|indices must be integers"
    r"|[Oo]nly integers, slices|multiply sequence by non-int of type '(numpy\.)?float"
    r"|must be integer or None|Expected int(32|64)\b.*float|DataType float(32|64) not in list"
    r"|type float(32|64) that does not match (expected )?type (of )?int"
    r"|for /: 'Dimension' and|for /: 'int' and 'Dimension'"
)


def suggest_flag(error: BaseException) -> str | None:
    """A line that recommends --python2, if that could have avoided the error."""
    cause = cause_of(error)
    if cause is None:
        return None
    return f"{cause}. Pass --python2, before the script's name, to translate it. [python2-source]"


def cause_of(error: BaseException) -> str | None:
    """What shows that the error comes from Python 2 code, if anything does."""
    return _certain_cause(error) or _likely_cause(error)


def _certain_cause(error: BaseException) -> str | None:
    match error:
        case SyntaxError(filename=str(path)) if _parse_as_python2(path):
            return f"{path} is written in Python 2"
        case NameError(name=name) if is_old_builtin(name or ""):
            return f"'{name}' is a Python 2 builtin"
        case ModuleNotFoundError(name=name) if name in stdlib.RENAMED:
            return f"'{name}' is a Python 2 module"
        case AttributeError(name=name, obj=owner) if _had_attribute(owner, name or ""):
            return f"'{name}' existed only in Python 2"
        case ImportError():
            found = re.match(r"cannot import name '(\w+)' from '(\w+)'", str(error))
            if found and stdlib.is_restored(f"{found[2]}.{found[1]}"):
                return f"'{found[1]}' existed only in Python 2"
    return None


def _likely_cause(error: BaseException) -> str | None:
    """Looks at the user's files in the traceback, which Python 3 has been able to parse."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    frames = [frame for frame in frames if _is_users(frame)]
    trees = {path: _parse_as_python2(path) for path in {f.f_code.co_filename for f in frames}}
    if not frames or not trees[path := frames[-1].f_code.co_filename]:
        return None
    if isinstance(error, ImportError) and _has_sibling(frames[-1], error.name or ""):
        return f"{path} may be Python 2, where a package's own module '{error.name}' came first"
    # From Python 3.14 on, `except KeyError, e:` names two classes.
    if isinstance(error, NameError) and re.search(rf"except .+, *{error.name} *:", _line_of(error)):
        return f"{path} is written in Python 2"
    is_from_py_func = "PyFunc" in str(error) and re.search(r"\b(Type|Value)Error: ", str(error))
    if not (
        is_from_py_func or isinstance(error, TypeError | ValueError | IndexError | AttributeError)
    ):
        return None
    for pattern, difference in _DIFFERENCES.items():
        if re.search(pattern, str(error)):
            return f"{path} may be Python 2, where {difference}"
    if re.search(_NOT_AN_INTEGER, str(error)) and any(map(_has_old_division, trees.values())):
        return f"{path} may be Python 2, where / between integers gave an integer"
    return None


def _line_of(error: BaseException) -> str:
    return traceback.extract_tb(error.__traceback__)[-1].line or ""


def is_old_builtin(name: str) -> bool:
    """Whether only Python 2 has a builtin of this name."""
    return name in (*old_builtins.NAMES, "execfile") and not hasattr(builtins, name)


def _had_attribute(owner: object, name: str) -> bool:
    if name in operations.OLD_ATTRIBUTES:
        return isinstance(owner, operations.OLD_ATTRIBUTES[name][0])
    return stdlib.is_restored(f"{getattr(owner, '__name__', '')}.{name}")


def _is_users(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    is_ours = str(frame.f_globals.get("__name__")).startswith(("tf1compat.", "_tf1compat"))
    return os.path.isfile(path) and not is_ours and not is_installed(path)


def _has_sibling(frame: FrameType, name: str) -> bool:
    folder = os.path.dirname(frame.f_code.co_filename)
    is_in_package = bool(frame.f_globals.get("__package__"))
    return is_in_package and name.isidentifier() and bool(PathFinder.find_spec(name, [folder]))


def _has_old_division(tree: ast.Module | None) -> bool:
    if tree is None or "division" in syntax.future_features(tree):
        return False
    return any(isinstance(node, ast.Div) for node in ast.walk(tree))


def _parse_as_python2(path: str) -> ast.Module | None:
    try:
        tree = syntax.parse(Path(path).read_bytes(), path)
        # Some errors, such as `return` outside a function, come only after parsing.
        return tree if tree and compile(tree, path, "exec", dont_inherit=True) else None
    except (OSError, SyntaxError, ValueError):
        return None
