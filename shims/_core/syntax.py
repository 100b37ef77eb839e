"""Tells from a frame how its code is asking for a name.

Python calls the same `__getattr__` for `from a import b`, `a.b` and `hasattr(a, "b")`. A name with
no implementation must let the first two pass, and must say no to the third.
"""

from __future__ import annotations

import ast
import dis
import enum
import functools
import linecache
from collections.abc import Sequence
from types import FrameType
from typing import Any


class Access(enum.Enum):
    """A way of asking a module for a name."""

    SPELLED = "`a.b` or `from a import b`"
    IMPLIED = "`from a import *`, or a lookup that an import statement makes on its way"
    PROBED = "`hasattr`, `getattr`, or `a.b` in a `try` that catches AttributeError"


def access(frame: FrameType | None) -> Access:
    """How the instruction that `frame` is running asks for a name."""
    if frame is None:
        return Access.PROBED
    match dis.opname[frame.f_code.co_code[frame.f_lasti]]:
        case "IMPORT_FROM":
            return Access.SPELLED
        case (
            "IMPORT_NAME" | "IMPORT_STAR" | "CALL_INTRINSIC_1"
        ):  # The last is `*` from Python 3.12.
            return Access.IMPLIED
        case "LOAD_ATTR" | "LOAD_METHOD":
            source = "".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals))
            return Access.PROBED if frame.f_lineno in _guarded_lines(source) else Access.SPELLED
    return Access.PROBED


def is_decorating(frame: FrameType | None, args: Sequence[Any]) -> bool:
    """Whether the call that `frame` is making with `args` is part of a decorator."""
    if frame is None:
        return False
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno, frame.f_globals).lstrip()
    # Python 3.10 applies a decorator on the line of the definition.
    is_definition = line.startswith(("def ", "class ")) and len(args) == 1 and callable(args[0])
    return is_definition or line.startswith("@")


@functools.lru_cache(maxsize=8)
def _guarded_lines(source: str) -> frozenset[int]:
    """The numbers of the lines whose own `try` has a handler that names AttributeError."""
    if "AttributeError" not in source:
        return frozenset()
    try:
        tree = ast.parse(source)
    except SyntaxError:  # It is Python 2.
        return frozenset()
    lines: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Try):
            caught = [ast.unparse(handler.type) for handler in node.handlers if handler.type]
            if any("AttributeError" in text for text in caught):
                lines.update(range(node.lineno, node.handlers[0].lineno))
    return frozenset(lines)
