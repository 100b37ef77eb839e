"""`import_module`: imports TF1 code into a process that stays on TF2."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from tf1compat import _python2
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate import constructors
from tf1compat._migrate.loader.command_line import CommandLine
from tf1compat._migrate.loader.main_program import without_main_program
from tf1compat._migrate.loader.project import ProjectLoader, locate
from tf1compat.shims._core import scope

# The command line that each module was executed with, unless that was the program's own.
_args: weakref.WeakKeyDictionary[ModuleType, Sequence[str]] = weakref.WeakKeyDictionary()


def import_as_tf1(target: str | os.PathLike[str], args: Sequence[str], python2: bool) -> ModuleType:
    """Imports a module, given its name or its file. A failure leaves none of the project loaded."""
    is_file = not isinstance(target, str) or target.endswith(".py")
    if is_file and not os.path.isfile(target):
        raise ModuleNotFoundError(f"No such file: {target}", path=os.fspath(target))
    folder, name = locate(Path(target)) if is_file else (None, str(target))
    project = ProjectLoader(folder, python2, package=name.partition(".")[0])
    project.edit(name, functools.partial(without_main_program, name=None, has_args=bool(args)))
    command_line = CommandLine(os.fspath(target), args)
    importlib.invalidate_caches()
    with _explained(name, python2), project.active(), _undone_on_failure(project, command_line):
        with command_line.applied():
            module = importlib.import_module(name)
        if is_file and not os.path.samefile(getattr(module, "__file__", None) or os.curdir, target):
            raise UsageError(f"{target} cannot be imported, because {module!r} has its name")
        if module in project.loaded:
            command_line.check_used()
            _args[module] = args
        elif args != _args.get(module, sys.argv[1:]):
            command_line.check_used("was imported before, and has no flag")
    if not scope.is_kept_on_tf1(vars(module)):  # A plain `import` came first.
        scope.declare_tf1(vars(module), is_lasting=True)
        constructors.give_graphs(module)
    return module


@contextlib.contextmanager
def _undone_on_failure(project: ProjectLoader, command_line: CommandLine) -> Iterator[None]:
    """Forgets the modules and their flags, so that the next attempt starts afresh."""
    try:
        yield
    except BaseException:
        for module in reversed(project.loaded):
            sys.modules.pop(module.__name__, None)
            parent, _, child = module.__name__.rpartition(".")
            if getattr(sys.modules.get(parent), child, None) is module:
                delattr(sys.modules[parent], child)
            command_line.forget_flags(module)
        raise


@contextlib.contextmanager
def _explained(name: str, python2: bool) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise ImportError(str(error), name=name) from None
    except SystemExit as error:
        message = f"{name} called exit({error.code!r}) as it was imported"
        raise ImportError(f"{message}. If it needs options, pass args=[...].", name=name) from error
    except Exception as error:
        if not python2 and (cause := _python2.cause_of(error)):
            raise ImportError(f"{cause}. Pass python2=True to translate it.", name=name) from error
        raise
