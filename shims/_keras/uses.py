"""Reads, from source code that is not run, how a program uses Keras."""

from __future__ import annotations

import ast
import dataclasses
import itertools
import linecache
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import PurePath
from types import FrameType
from typing import Any

from tf1compat.shims._core import callers

from tf1compat._diagnostics.installed import is_installed

from .keras_2 import Path


@dataclasses.dataclass
class Uses:
    """What some files mention.

    Attributes:
        names: The names under `keras`, however they were imported.
        keywords: Each keyword that is passed to one of `names`, with that name.
        packages: The top-level packages that are imported.
        attributes: The name of every attribute, of any object.
        strings: Every string constant.
    """

    names: set[Path] = dataclasses.field(default_factory=set)
    keywords: set[tuple[Path, str]] = dataclasses.field(default_factory=set)
    packages: set[str] = dataclasses.field(default_factory=set)
    attributes: set[str] = dataclasses.field(default_factory=set)
    strings: set[str] = dataclasses.field(default_factory=set)

    def add(self, tree: ast.AST) -> None:
        """Adds the uses in one file."""
        # A `keras` that the file does not import itself may come from another of the user's files.
        bound: dict[str, Path] = {"keras": ("keras",)}
        for level, name, alias in _imports(tree):
            if not level:
                self.packages.add(name[0])
                self._add_name(name)
                bound[alias or name[0]] = name if alias else name[:1]
        bound = _from_star(tree) | bound
        for node in ast.walk(tree):
            match node:
                case ast.Name():
                    self._add_name(_dotted(node, bound))
                case ast.Attribute(attr=attribute):
                    self.attributes.add(attribute)
                    self._add_name(_dotted(node, bound))
                case ast.Constant(value=str(text)):
                    self.strings.add(text)
                case ast.Call() if self._add_name(name := _dotted(node.func, bound)):
                    self.keywords.update((name[1:], k.arg) for k in node.keywords if k.arg)

    def _add_name(self, name: Path) -> bool:
        if is_keras := name[:1] == ("keras",):
            self.names.add(tuple(part for part in name[1:] if part != "*"))
        return is_keras


def running_files() -> dict[str, dict[str, Any]]:
    """The main script and the user's files on this thread's stack, each with its globals."""
    main = vars(sys.modules["__main__"])
    files = {main.get("__file__") or "": main}
    for frame in _stack():
        if callers.asker(frame) is frame and callers.is_users_code(frame):
            files[frame.f_code.co_filename] = frame.f_globals
    return {
        file: namespace
        for file, namespace in files.items()
        if namespace is main or not is_installed(file)
    }


def of_program(files: Iterable[str]) -> Uses:
    """The uses in `files`, and in all that they import from outside the installed libraries."""
    files = list(files)
    own = [str(PurePath(file).parent) for file in files]
    return _read(files, list(dict.fromkeys([*own, *sys.path])), lambda f: not is_installed(f))


def of_package(file: str) -> Uses:
    """The uses in an installed package, given its top-level file."""
    path = PurePath(file)
    top = path.parent if path.stem == "__init__" else path.with_suffix("")
    frames = (frame.f_code.co_filename for frame in _stack())

    def is_inside(name: str) -> bool:
        return PurePath(name).is_relative_to(top)

    return _read([file, *filter(is_inside, frames)], [str(top.parent)], is_inside)


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _read(files: list[str], folders: list[str], follows: Callable[[str], bool]) -> Uses:
    """The uses in `files`, and in those of their imports from `folders` that `follows` accepts."""
    found, waiting, seen = Uses(), list(files), set()
    while waiting:
        file = waiting.pop()
        if file in seen or (tree := _parse(file)) is None:
            continue
        seen.add(file)
        found.add(tree)
        for level, name, _ in _imports(tree):
            if level:
                package = os.path.join(os.path.dirname(file), *[os.pardir] * (level - 1))
                waiting += _files_of(name, [os.path.normpath(package)])
            elif name[0] not in callers.NOT_OLD_CODE:
                waiting += itertools.takewhile(follows, _files_of(name, folders))
    return found


def _parse(file: str) -> ast.AST | None:
    """The tree of a file or a notebook's cell. None for Python 2, which is older than Keras 3."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return None


def _imports(tree: ast.AST) -> Iterator[tuple[int, Path, str | None]]:
    """For each import: its leading dots, its dotted name, and any variable that gets that name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, tuple(alias.name.split(".")), alias.asname) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = tuple(node.module.split(".")) if node.module else ()
            for alias in node.names:
                yield node.level, (*module, alias.name), alias.asname or alias.name


def _from_star(tree: ast.AST) -> dict[str, Path]:
    """The full names of the variables that only a file's single `import *` can have supplied."""
    imports = list(_imports(tree))
    stars = [() if level else name[:-1] for level, name, alias in imports if alias == "*"]
    if len(stars) != 1 or stars[0][:1] != ("keras",):
        return {}
    read, own = set(), {alias or name[0] for _, name, alias in imports}
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                read.add(name)
            case ast.Name(id=name) | ast.arg(arg=name):
                own.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                own.add(name)
    return {name: (*stars[0], name) for name in read - own}


def _dotted(node: ast.AST, bound: dict[str, Path]) -> Path:
    """The full name that an expression spells, or () if it is not an imported name."""
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value, bound)
        return owner and (*owner, node.attr)
    return bound.get(node.id, ()) if isinstance(node, ast.Name) else ()


def _files_of(name: Path, folders: list[str]) -> Iterator[str]:
    """The source files that importing `name` would run."""
    for part in name:
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield spec.origin
        # A namespace package's own list of folders would be computed again from `sys.path`.
        is_package = spec.submodule_search_locations is not None
        folders = [str(PurePath(folder, part)) for folder in folders] if is_package else []
