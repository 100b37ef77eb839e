"""Finds a script or a module, and executes it as `python` would."""

from __future__ import annotations

import ast
import builtins
import contextlib
import dataclasses
import functools
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from tf1compat import _python2
from tf1compat._diagnostics.errors import UsageError
from tf1compat._python2 import syntax as python2_syntax

STDIN = "-"
# The layer itself, and what Python loads before it looks in a script's folder.
NEVER_SHADOWED = {"tensorflow", "tf1compat", "__main__", "abc", "codecs", "io", "os", "site"}
_HIDDEN_PACKAGES = ("tf1compat._cli", "tf1compat._install", "tf1compat._python2", __name__)
_HIDDEN_FRAMES = (*_HIDDEN_PACKAGES, "importlib._bootstrap", "importlib.util")


@dataclasses.dataclass(frozen=True)
class Script:
    """A program, named in any of the ways that `python` accepts.

    Attributes:
        target: A file, a folder, a zip archive, `STDIN`, or the name of a module.
        is_module: Whether `target` is the name of a module.
        python2: Whether to translate the program from Python 2.
    """

    target: str
    is_module: bool = False
    python2: bool = False

    def check(self) -> None:
        """Raises `UsageError` if the program cannot be found. None of its code runs."""
        if self.is_module:
            # Finding a submodule imports its package, so that waits for `create_module`.
            top, search = self.target.partition(".")[0], [os.getcwd()]
            if not top or not (PathFinder.find_spec(top, search) or importlib.util.find_spec(top)):
                raise _no_module(self.target)
        elif self.target == STDIN:
            if self.python2:
                raise UsageError("--python2 translates files; it cannot read standard input")
        elif not self._find_spec() and not os.access(self.target, os.R_OK):
            cause = "permission denied" if os.path.exists(self.target) else "no such file"
            raise UsageError(f"cannot open '{self.target}': {cause}")

    @functools.cached_property
    def folder(self) -> str:
        """What `python` would put first on `sys.path`. It stays when the script changes folder."""
        if self.is_module:
            return os.getcwd()
        if self.target == STDIN:
            return ""
        if _is_folder_or_zip(self.target):
            return os.path.abspath(self.target)
        return os.path.dirname(os.path.realpath(self.target))

    def unshadow_siblings(self) -> None:
        """Forgets imported modules, such as TensorFlow's, that would hide the script's siblings."""
        folder = self.folder
        siblings = modules_in(folder)
        siblings -= {*NEVER_SHADOWED, *sys.builtin_module_names, Path(self.target).stem}
        forget({n for n in siblings & sys.modules.keys() if not is_loaded_from(folder, n)})

    @contextlib.contextmanager
    def libraries_first(self) -> Iterator[None]:
        """A block in which libraries win over the script's siblings of the same name.

        Today's TensorFlow imports many more modules than the one that the script was written for.
        """
        folder, path = self.folder, sys.path
        others = [entry for entry in path if Path(entry).resolve() != Path(folder).resolve()]
        namesakes = {name for name in modules_in(folder) if PathFinder.find_spec(name, others)}
        if not namesakes or others == path:
            yield
            return
        own = forget({n for n in namesakes & sys.modules.keys() if is_loaded_from(folder, n)})
        sys.path = [*others, folder]
        try:
            yield
        finally:
            sys.path = path
            self.unshadow_siblings()
            sys.modules.update(own)

    def create_module(self, name: str) -> ModuleType:
        """An empty module, with the attributes that `python` would give to `__main__`."""
        module = ModuleType(name)
        if spec := self._find_spec():
            path, loader = spec.origin, spec.loader
            vars(module).update(__spec__=spec, __package__=spec.parent)
        elif self.target == STDIN:
            path, loader = "<stdin>", None
        else:
            path = os.path.abspath(self.target)
            loader = SourceFileLoader(name, path)
        if self.python2 and isinstance(loader, SourceFileLoader):
            loader = _python2.Python2Loader(loader.name, loader.path)
        vars(module).update(
            __builtins__=builtins, __cached__=None, __file__=path, __loader__=loader
        )
        return module

    def execute(self, main: ModuleType) -> None:
        """Runs the program in a module from `create_module`, which becomes `__main__`."""
        sys.modules["__main__"] = sys.modules["__mp_main__"] = main
        loader: Any = main.__loader__
        if isinstance(loader, _python2.Python2Loader):
            loader.exec_module(main)
        elif main.__spec__:
            exec(loader.get_code(main.__spec__.name), vars(main))
        else:
            source = loader.get_data(main.__file__) if loader else sys.stdin.buffer.read()
            exec(compile(source, str(main.__file__), "exec", dont_inherit=True), vars(main))

    def _find_spec(self) -> ModuleSpec | None:
        """The spec of a module, a folder or an archive. None for a plain file or standard input."""
        if self.is_module:
            return _find_module(self.target)
        if not _is_folder_or_zip(self.target):
            return None
        if spec := PathFinder.find_spec("__main__", [os.path.abspath(self.target)]):
            return spec
        raise UsageError(f"cannot run '{self.target}': it holds no __main__.py")


def parse(path: Path) -> ast.Module:
    """The tree of a Python 3 file, in its declared encoding. Any failure is a `UsageError`."""
    try:
        return ast.parse(path.read_bytes(), str(path))
    except (SyntaxError, ValueError) as error:
        advice = ". Pass --python2 to translate it" * _is_python2(path)
        raise UsageError(f"{path} is not Python 3: {error}{advice}") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _is_python2(path: Path) -> bool:
    with contextlib.suppress(SyntaxError, ValueError):
        return python2_syntax.parse(path.read_bytes(), str(path)) is not None
    return False


def users_frames(traceback: TracebackType | None) -> TracebackType | None:
    """The traceback without the frames of the commands, this loader and Python's importer."""
    shown = []
    while traceback:
        if not str(traceback.tb_frame.f_globals.get("__name__")).startswith(_HIDDEN_FRAMES):
            shown.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(shown):
        entry.tb_next, traceback = traceback, entry
    return traceback


def _no_module(name: str) -> UsageError:
    advice = "; -m takes a module's name, not a file's" if name.endswith(".py") else ""
    return UsageError(f"no module named '{name}'{advice}")


def _find_module(name: str) -> ModuleSpec:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The package is there, and failed to import something else.
        spec = None
    if spec is None:
        raise _no_module(name)
    return spec if spec.submodule_search_locations is None else _find_module(f"{name}.__main__")


def _is_folder_or_zip(path: str) -> bool:
    return os.path.exists(path) and pkgutil.get_importer(os.path.abspath(path)) is not None


def modules_in(folder: str) -> set[str]:
    """The names of the modules and packages in a folder."""
    return {module.name for module in pkgutil.iter_modules([folder or "."])}


def forget(packages: set[str]) -> dict[str, ModuleType]:
    """Takes the packages and their submodules out of `sys.modules`, and returns them."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


def is_loaded_from(folder: str, name: str) -> bool:
    """Whether the imported top-level module `name` came from the folder."""
    file = Path(getattr(sys.modules[name], "__file__", None) or os.devnull)
    home = file.parent.parent if file.stem == "__init__" else file.parent
    return home.resolve() == Path(folder).resolve()
