"""Parses Python 2 source into a Python 3 tree that keeps the source's line numbers."""

from __future__ import annotations

import ast
import importlib.util
import re
import warnings
from typing import Any

# Grammar only. What names and methods mean is decided at run time, when the types are known.
_FIXERS = ("except", "exec", "ne", "paren", "print", "raise", "repr", "tuple_params")
_PYTHON3_NODES = (
    ast.AnnAssign,
    ast.AsyncFunctionDef,
    ast.JoinedStr,
    ast.MatMult,
    ast.Match,
    ast.NamedExpr,
    ast.Nonlocal,
    ast.YieldFrom,
)
_NAME_FIXERS = ("basestring", "dict", "filter", "has_key", "long", "map", "xrange", "zip")
_PYTHON3_FIELDS = ("annotation", "cause", "kwonlyargs", "posonlyargs", "returns")


def parse(contents: bytes, path: str) -> ast.Module | None:
    """The tree of a Python 2 file, or None if only Python 3 could have run it."""
    try:
        source = importlib.util.decode_source(contents)
    except (SyntaxError, UnicodeDecodeError) as error:
        raise SyntaxError(f"cannot decode {path}: {error}") from None
    try:
        as_python3 = _parse_python3(source, path)
    except SyntaxError:
        return _parse_python2(source, path)
    if any(map(is_new_in_python3, ast.walk(as_python3))):
        return None
    # `print`, `print (a), b` and `print >>log, a` are valid in both, with different meanings.
    if "print" not in source or "print_function" in future_features(as_python3):
        return as_python3
    try:
        return _parse_python2(source, path)
    except SyntaxError:
        return None


def as_python3(contents: bytes, path: str) -> str:
    """The text of a Python 2 file with Python 3's syntax and names. Division is left as it is."""
    if parse(contents, path) is None:
        return importlib.util.decode_source(contents)
    return str(_refactor(importlib.util.decode_source(contents), path, _NAME_FIXERS))


def future_features(tree: ast.Module) -> set[str]:
    """The names that the module imports from `__future__`."""
    return {
        alias.name
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module == "__future__"
        for alias in node.names
    }


def is_new_in_python3(node: ast.AST) -> bool:
    """Whether Python 2 had no syntax for the node."""
    return isinstance(node, _PYTHON3_NODES) or any(
        getattr(node, field, None) for field in _PYTHON3_FIELDS
    )


def _parse_python3(source: str, path: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*invalid escape sequence")
        return ast.parse(source, path)


def _parse_python2(source: str, path: str) -> ast.Module:
    tree = _refactor(source, path)
    lines = _source_lines(tree)
    translated = str(tree)
    try:
        # With a real path, Python would quote that file at the translation's line number.
        module = _parse_python3(translated, "<python2>")
    except SyntaxError as error:
        line = lines[min(error.lineno or 1, len(lines) - 1)]
        raise _syntax_error(error.msg, source, path, line) from None

    original = dict(enumerate(source.split("\n"), 1))
    changed = {
        number
        for number, text in enumerate(translated.split("\n"), 1)
        if text != original.get(lines[number])
    }
    node: Any
    for node in ast.walk(module):
        if hasattr(node, "lineno"):
            if node.lineno in changed or node.end_lineno in changed:
                # No columns, or a traceback would underline the wrong part of the user's line.
                node.col_offset = node.end_col_offset = -1
            node.lineno, node.end_lineno = lines[node.lineno], lines[node.end_lineno]
    return module


def _refactor(source: str, path: str, more_fixers: tuple[str, ...] = ()) -> Any:
    """The fissix tree of the source, rewritten to Python 3's grammar."""
    # Importing fissix loads its grammars, which a run without Python 2 should not wait for.
    from fissix import refactor
    from fissix.pgen2 import parse, token, tokenize

    class Tool(refactor.RefactoringTool):
        def log_error(self, *message: object) -> None:
            raise  # Called while handling the parser's error, which fissix would only log.

    try:
        tool = Tool([f"fissix.fixes.fix_{name}" for name in (*_FIXERS, *more_fixers)])
        tree = tool.refactor_string(source + "\n", path)
    except parse.ParseError as error:
        _, (line, _) = error.context
        raise _syntax_error("invalid syntax", source, path, line) from None
    except tokenize.TokenError as error:
        message, (line, _) = error.args
        raise _syntax_error(message, source, path, line) from None
    except IndentationError as error:
        raise _syntax_error(error.msg, source, path, error.lineno or 1) from None

    for leaf in tree.leaves():
        # Python 2 let tabs and spaces mix, with a tab stop every eight columns.
        leaf.prefix = leaf.prefix.expandtabs()
        if leaf.type == token.INDENT:
            leaf.value = leaf.value.expandtabs()
        elif leaf.type == token.NUMBER:
            leaf.value = re.sub(r"^0(?=\d+$)", "0o", leaf.value.rstrip("lL"))
        elif leaf.type == token.STRING:
            leaf.value = _respell_string(leaf.value, "unicode_literals" in tree.future_features)
    return tree


def _respell_string(literal: str, unicode_literals: bool) -> str:
    r"""Handles `ur"..."`, and plain strings, in which \u, \U and \N were not escapes."""
    if literal[:2].lower() == "ur":
        return re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), literal[1:])
    if literal[0] in "'\"" and not unicode_literals:
        return re.sub(r"\\(.)", lambda match: "\\" * (match[1] in "uUN") + match[0], literal)
    return literal


def _source_lines(tree: Any) -> list[int]:
    """For each line number of the translation, the line of the source that it came from."""
    lines = [0, 1]
    for leaf in tree.leaves():
        lines.extend([lines[-1]] * leaf.prefix.count("\n"))
        # A leaf that a fixer made has line 0, and so stays on the line of the one before.
        if leaf.value.strip():
            lines[-1] = max(lines[-1], leaf.lineno)
        for _ in range(leaf.value.count("\n")):
            lines.append(max(lines[-1], leaf.lineno + 1))
    return lines


def _syntax_error(message: str, source: str, path: str, line: int) -> SyntaxError:
    lines = source.rstrip("\n").split("\n")
    line = min(line, len(lines))
    return SyntaxError(f"{message} (read as Python 2)", (path, line, None, lines[line - 1]))
