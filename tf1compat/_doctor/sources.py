"""Finds a project's files, and parses its modules and notebooks."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import json
import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from tf1compat._python2 import syntax

_SKIPPED_FOLDERS = {"__pycache__", "dist-packages", "node_modules", "site-packages"}
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate", "Scripts/activate")
# The cell magics whose body is Python.
_PYTHON_CELLS = ("%%capture", "%%prun", "%%time")
# `%magic`, `!command`, `files = !command` and `name?`, with any continuation lines.
_IPYTHON_LINE = re.compile(r"(?m)^([ \t]*)(?:(?:[\w, ]+=\s*)?[%!](?:.*\\\n)*.*|[\w.]+\?+|\?.*)$")


@dataclasses.dataclass(frozen=True)
class Block:
    """A module, or one cell of a notebook.

    Attributes:
        cell: The cell's position in the notebook, from 1.
        tree: Empty if there is an `error`.
        python2_error: Why Python 3 refuses the block, if only Python 2 can parse it.
        error: Why neither Python can.
    """

    cell: int | None
    tree: ast.Module
    python2_error: SyntaxError | None = None
    error: Exception | None = None


def find_files(folder: Path) -> list[Path]:
    """Every file under `folder`, except in hidden folders and virtual environments."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_skipped(Path(parent, name))]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def read(path: Path) -> list[Block]:
    """The blocks of a file. One that cannot be read has a single block, with the error."""
    try:
        if not path.is_file():  # Reading a pipe would never end.
            raise OSError("it is not a regular file")
        if path.suffix != ".ipynb":
            return [_parse(path.read_bytes(), path)]
        return [_parse_cell(code, path, cell) for cell, code in _code_cells(path)]
    except (OSError, ValueError) as error:
        return [Block(None, ast.Module([], []), error=error)]


def text(path: Path) -> str:
    """A file's contents, for a search. Empty if it cannot be read."""
    try:
        return path.read_text("utf-8", errors="replace") if path.is_file() else ""
    except OSError:
        return ""


def _is_skipped(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _SKIPPED_FOLDERS:
        return True
    return any(os.path.exists(folder / sign) for sign in _SIGNS_OF_AN_ENVIRONMENT)


def _code_cells(path: Path) -> Iterator[tuple[int, str]]:
    notebook = json.loads(path.read_bytes())
    try:
        if notebook.get("metadata", {}).get("language_info", {}).get("name", "python") != "python":
            return
        sheets = notebook.get("worksheets", [notebook])  # Until format 4.
        for number, cell in enumerate((cell for sheet in sheets for cell in sheet["cells"]), 1):
            if cell["cell_type"] == "code":
                yield number, "".join(cell.get("source", cell.get("input", "")))
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it is not laid out as a notebook") from None


def _parse_cell(code: str, path: Path, cell: int) -> Block:
    if code.lstrip().startswith("%%") and not code.lstrip().startswith(_PYTHON_CELLS):
        code = ""
    # A line of plain Python may start with `%` or `!=` too, so the cell is first tried as it is.
    block = _parse(code.encode(), path, cell)
    if block.error:
        plain = _IPYTHON_LINE.sub(lambda line: f"{line[1]}pass" + "\n" * line[0].count("\n"), code)
        return _parse(textwrap.dedent(plain).encode(), path, cell)
    return block


def _parse(contents: bytes, path: Path, cell: int | None = None) -> Block:
    try:
        return Block(cell, _checked(ast.parse(contents, path), path, cell))
    except SyntaxError as error:
        as_python3 = error
    except (ValueError, RecursionError, MemoryError) as error:
        return Block(cell, ast.Module([], []), error=error)
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        if tree := syntax.parse(contents, str(path)):
            return Block(cell, _checked(tree, path, cell), python2_error=as_python3)
    return Block(cell, ast.Module([], []), error=as_python3)


def _checked(tree: ast.Module, path: Path, cell: int | None) -> ast.Module:
    """Raises the errors that come only after parsing, such as `return` outside a function."""
    if cell is None:  # IPython allows more, such as a late import from `__future__`.
        compile(tree, path, "exec", dont_inherit=True)
    return tree
