"""Executes a project's modules as TF1 code, in a process that stays on TF2."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from tf1compat import _python2
from tf1compat._diagnostics.errors import StopScript
from tf1compat._diagnostics.installed import is_installed
from tf1compat._diagnostics.log import warn_once
from tf1compat._migrate import constructors
from tf1compat._migrate.loader import old_keras
from tf1compat._migrate.loader.main_program import definitions_after
from tf1compat._migrate.loader.script import NEVER_SHADOWED, forget, is_loaded_from, modules_in
from tf1compat._migrate.loader.stopping import stopping_jobs
from tf1compat._migrate.tf1_graph import tf1_graph
from tf1compat._python2.old_builtins import Builtins
from tf1compat.shims._core import scope

_NOT_OWN = {*NEVER_SHADOWED, *sys.builtin_module_names}

Edit = Callable[[ast.Module], ast.Module]

# Held while a project has changed `sys.path`, `sys.modules` and `sys.meta_path`.
_lock = threading.RLock()


class ProjectLoader:
    """Loads the user's modules so that `tensorflow` means TF1 in them.

    Each gets an `__import__` of its own, so the same holds for what it imports later on, inside a
    function. Installed libraries load as usual.

    Attributes:
        loaded: The modules that it has executed, in order.
    """

    def __init__(
        self, folder: str | None, python2: bool, package: str = "", is_lasting: bool = True
    ) -> None:
        """Imports nothing yet.

        Args:
            folder: Comes first on `sys.path` for the project's own imports.
            python2: Whether to translate the modules from Python 2.
            package: A top-level package that belongs to the project, even if it is installed.
            is_lasting: False gives the modules TF1 only in a TF1 graph, so that TF2 code which
                calls them fails as it would after a plain import.
        """
        self._folder, self._python2, self._package = folder, python2, package
        self._is_lasting = is_lasting
        self._names = modules_in(folder) - _NOT_OWN if folder else set()
        self._edits: dict[str, Edit] = {}
        self._hidden: dict[str, ModuleType] = {}  # Its modules whose names others have taken.
        self._is_active = self._is_executing = False
        self.loaded: list[ModuleType] = []
        if python2:
            _python2.restore_names()

    def edit(self, name: str, edit: Edit) -> None:
        """Has the tree of the module `name` changed before it is executed."""
        self._edits[name] = edit

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """A block in which imports find the project's modules, ahead of any of the same name."""
        with _lock, contextlib.ExitStack() as stack:
            if not self._is_active:
                self._is_active = True
                stack.callback(setattr, self, "_is_active", False)
                sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
                stack.callback(sys.meta_path.remove, self)
                if self._folder:
                    sys.path.insert(0, self._folder)
                    stack.callback(_remove_from_path, self._folder)
                    stack.enter_context(self._own_modules(self._folder))
            yield

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """As a finder of `sys.meta_path`: the spec of one of the user's source files."""
        top = name.partition(".")[0]
        spec = PathFinder.find_spec(name, path, target) if scope.is_old_code(name) else None
        if not spec or type(spec.loader) is not SourceFileLoader:
            return None
        if top not in (self._package, *self._names) and is_installed(spec.loader.path):
            return None
        spec.loader = _Loader(name, spec.loader.path, self)
        return spec

    def execute(self, module: ModuleType, path: str) -> None:
        """Runs a file in the module."""
        names, source = vars(module), Path(path).read_bytes()
        names["__builtins__"] = Builtins(vars(builtins), __import__=_current_import)
        tree = _python2.translate(source, path, names) if self._python2 else None
        tree = tree or ast.parse(source, path)
        if edit := self._edits.get(module.__name__):
            tree = edit(tree)
        own = names["__builtins__"]
        own["__import__"] = functools.partial(self._import, own["__import__"])
        self.loaded.append(module)
        with self.active(), self._in_tf1():
            scope.declare_tf1(names, self._is_lasting)
            _run_up_to_job(tree, path, names)
        constructors.give_graphs(module)

    def _import(
        self,
        stock: Callable[..., ModuleType],
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> ModuleType:
        file = (globals or {}).get("__file__")
        is_own = level or name.partition(".")[0] in self._names
        is_lasting = scope.is_kept_on_tf1(globals or {})
        if file and not is_own and (keras := old_keras.find(name, file, bool(fromlist))):
            return keras
        # C code imports through its caller's `__import__` too, in any thread. That takes no lock.
        module = None if is_own else sys.modules.get(name)
        is_loaded = module is not None and not (fromlist and hasattr(module, "__path__"))
        with contextlib.nullcontext() if is_loaded else self.active():
            load = functools.partial(scope.import_as_tf1, stock) if is_lasting else stock
            return load(name, globals, locals, fromlist, level)

    @contextlib.contextmanager
    def _in_tf1(self) -> Iterator[None]:
        """One graph for a module and all that it imports, as they may share tensors."""
        with contextlib.ExitStack() as stack:
            if not self._is_executing:
                self._is_executing = True
                stack.callback(setattr, self, "_is_executing", False)
                stack.enter_context(tf1_graph(None))
            yield

    @contextlib.contextmanager
    def _own_modules(self, folder: str) -> Iterator[None]:
        """Hides imported modules that are named like the project's, and brings them back."""
        taken = {n for n in self._names & sys.modules.keys() if not is_loaded_from(folder, n)}
        others = forget(taken)
        sys.modules.update(self._hidden)
        try:
            yield
        finally:
            self._hidden = forget(taken)
            sys.modules.update(others)


def locate(path: Path) -> tuple[str, str]:
    """The folder to import a file from, and the name to import it by.

    That is its own folder, as for a script, unless it imports from a package around it.
    """
    folder, parts = path.resolve().parent, [path.resolve().stem]
    if parts == ["__init__"]:
        folder, parts = folder.parent, [folder.name]
    elif not re.search(rb"(?m)^\s*from\s+\.", path.read_bytes()):
        return str(folder), parts[0]
    while (folder / "__init__.py").exists() or (len(parts) == 1 and path.stem != "__init__"):
        folder, parts = folder.parent, [folder.name, *parts]
    return str(folder), ".".join(parts)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, project: ProjectLoader) -> None:
        super().__init__(name, path)
        self._project = project

    def exec_module(self, module: ModuleType) -> None:
        self._project.execute(module, self.path)


def _run_up_to_job(tree: ast.Module, path: str, names: dict[str, Any]) -> None:
    """Executes a module. If it starts a job, only its definitions run from there on."""
    try:
        with stopping_jobs():
            exec(compile(tree, path, "exec", dont_inherit=True), names)
    except StopScript as stopped:
        frames = traceback.walk_tb(stopped.__traceback__)
        line = next(line for frame, line in frames if frame.f_globals is names)
        warn_once(
            f"{path}:{line} {stopped} as the file is imported, so only definitions and "
            "constants run from there on. [main-program]"
        )
        exec(compile(definitions_after(tree, line, names), path, "exec", dont_inherit=True), names)


def _current_import(*args: Any) -> ModuleType:
    """Calls today's `__import__`, which is another one inside a TF1 graph."""
    return builtins.__import__(*args)


def _remove_from_path(folder: str) -> None:
    with contextlib.suppress(ValueError):  # The project's code has done so.
        sys.path.remove(folder)
