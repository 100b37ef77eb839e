"""Translates the user's modules as they are imported, and resolves their own imports."""

from __future__ import annotations

import ast
import atexit
import builtins
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from tf1compat._diagnostics.installed import is_installed
from tf1compat._python2 import old_builtins, operations, semantics, stdlib, syntax


def install() -> None:
    """Translates each module imported from now on, except the installed libraries."""
    if _Finder not in sys.meta_path:
        stdlib.restore_names()
        atexit.register(_excuse_streams_from_flushing)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)


class Python2Loader(SourceFileLoader):
    """Loads a Python 2 file. It neither reads nor writes cached bytecode."""

    def exec_module(self, module: ModuleType) -> None:
        """Runs the file in `module`."""
        _execute(self.get_data(self.path), self.path, vars(module), vars(module))


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == "tf1compat":
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and type(spec.loader) is SourceFileLoader and not is_installed(spec.loader.path):
            spec.loader = Python2Loader(name, spec.loader.path)
            return spec
        return None


def _excuse_streams_from_flushing() -> None:
    """Python 3 flushes both streams at exit, and exits with 120 if one has only `write`."""
    for name in ("stdout", "stderr"):
        stream: Any = getattr(sys, name, None)
        if hasattr(stream, "write") and not hasattr(stream, "flush"):
            setattr(sys, name, SimpleNamespace(write=stream.write, flush=lambda: None))


def translate(source: bytes, path: str, global_names: dict) -> ast.Module | None:
    """A file's Python 3 tree, or None if it is Python 3. Its globals get Python 2's builtins."""
    tree = syntax.parse(source, path)
    if tree:
        tree = semantics.rewrite(tree)
        absolute = "absolute_import" in syntax.future_features(tree)
        global_names["__builtins__"] = old_builtins.Builtins(
            {**vars(builtins), **old_builtins.NAMES, semantics.OPERATIONS: operations},
            __import__=_import if absolute else _import_sibling_first,
            execfile=_execfile,
        )
    return tree


def _execute(source: bytes, path: str, global_names: dict, local_names: Any) -> None:
    tree = translate(source, path, global_names)
    exec(compile(tree or source, path, "exec", dont_inherit=True), global_names, local_names)


def _execfile(filename: str, globals: dict | None = None, locals: Any = None) -> None:
    if globals is None:
        caller = sys._getframe(1)
        globals, locals = caller.f_globals, caller.f_locals
    _execute(Path(filename).read_bytes(), filename, globals, locals)


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    """`__import__`, with the standard library's old names. The user's own modules come first."""
    if level == 0 and name in stdlib.RENAMED and (name == "pickle" or not _exists(name)):
        return stdlib.renamed_module(name)
    return builtins.__import__(name, globals, locals, fromlist, level)


def _import_sibling_first(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    """`__import__`, which looks in the importing module's own package before `sys.path`."""
    package = sys.modules.get((globals or {}).get("__package__") or "")
    # C code imports through its caller's `__import__` too. It passes a list, and means no sibling.
    if package and level == 0 and not isinstance(fromlist, list):
        sibling = PathFinder.find_spec(name.partition(".")[0], package.__path__)
        if sibling and sibling.origin:  # A folder without __init__.py was not a package.
            level = 1
    return _import(name, globals, locals, fromlist, level)


def _exists(name: str) -> bool:
    if name in sys.modules:
        return True
    spec = importlib.util.find_spec(name)
    return bool(spec and spec.origin)
