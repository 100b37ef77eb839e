"""Runs a script or a module as `python` would."""

from __future__ import annotations

import argparse
import builtins
import dataclasses
import importlib.util
import multiprocessing.spawn
import os
import pkgutil
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from tf1compat import _config, _python2
from tf1compat._diagnostics.errors import StopScript, UsageError
from tf1compat._diagnostics.log import logger
from tf1compat._install import install

_STDIN = "-"
# The layer itself, and what Python loads before it looks in a script's folder.
_NEVER_SHADOWED = {"tensorflow", "tf1compat", "__main__", "abc", "codecs", "io", "os", "site"}
_HIDDEN_FRAMES = (__name__, "tf1compat._python2", "importlib._bootstrap", "importlib.util")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the arguments that name a program."""
    parser.add_argument(
        "--python2",
        action="store_true",
        help="translate the script and its own modules from Python 2, in memory",
    )
    parser.add_argument(
        "-m",
        dest="is_module",
        action="store_true",
        help="SCRIPT is the name of a module, as in 'python -m'",
    )
    parser.add_argument(
        "program",
        metavar="SCRIPT",
        nargs=argparse.PARSER,  # One word, then everything after it, options included.
        help="the script ('-' for standard input); all that follows is passed to it",
    )


@dataclasses.dataclass(frozen=True)
class Program:
    """A script or a module, with its arguments."""

    target: str
    args: tuple[str, ...] = ()
    is_module: bool = False
    python2: bool = False

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Program:
        """The program that the command line names. Raises `UsageError` if there is none."""
        words = arguments.program
        target, *args = words[1:] if words[0] == "--" else words
        if arguments.is_module:
            _check_module(target)
        elif target != _STDIN:
            _check_script(target)
        elif arguments.python2:
            raise UsageError("--python2 translates files; it cannot read standard input")
        return cls(target, tuple(args), arguments.is_module, arguments.python2)

    def run(self) -> int:
        """Runs the program as `__main__` and returns its exit code.

        Nothing is undone afterwards, because its threads and exit handlers may still be running.
        `StopScript` and `KeyboardInterrupt` propagate.
        """
        if self.python2:
            _python2.install()
        sys.argv = ["-m" if self.is_module else self.target, *self.args]
        if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
            sys.path[0] = self._folder()
            _unshadow(sys.path[0], self.target)
        try:
            main = self._create_main("__main__")
            if self.is_module:
                sys.argv[0] = str(main.__file__)
            _share_with_children(self)
            _execute(main)
        except (StopScript, UsageError):
            raise
        except SystemExit as request:
            return _exit_code(request)
        except KeyboardInterrupt as interrupt:
            self._show(interrupt)
            # Only when Python sees this does it die by SIGINT, which stops a shell's loop too.
            sys.excepthook = lambda *already_shown: None
            raise
        except BaseException as error:
            self._show(error)
            return 1
        return 0

    def _folder(self) -> str:
        """What `python` would put first on `sys.path`."""
        if self.is_module:
            return os.getcwd()
        if self.target == _STDIN:
            return ""
        if _is_folder_or_zip(self.target):
            return os.path.abspath(self.target)
        return os.path.dirname(os.path.realpath(self.target))

    def _create_main(self, name: str) -> ModuleType:
        """An empty main module, with the attributes that `python` would give it."""
        main = ModuleType(name)
        vars(main).update(__builtins__=builtins, __cached__=None)
        if self.is_module or _is_folder_or_zip(self.target):
            spec = _find_module(self.target) if self.is_module else _find_main(self.target)
            path, loader = spec.origin, spec.loader
            vars(main).update(__spec__=spec, __package__=spec.parent)
        elif self.target == _STDIN:
            path, loader = "<stdin>", None
        else:
            path = os.path.abspath(self.target)
            loader = SourceFileLoader("__main__", path)
        if self.python2 and isinstance(loader, SourceFileLoader):
            loader = _python2.Python2Loader(loader.name, loader.path)
        vars(main).update(__file__=path, __loader__=loader)
        return main

    def _show(self, error: BaseException) -> None:
        """Prints an uncaught exception, with none of the launcher's frames."""
        error.__traceback__ = _users_frames(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        if not self.python2 and (suggestion := _python2.suggest_flag(error)):
            logger.error(suggestion)


def _check_script(path: str) -> None:
    if _is_folder_or_zip(path):
        _find_main(path)
    elif not os.path.exists(path):
        raise UsageError(f"cannot open '{path}': no such file")
    elif not os.access(path, os.R_OK):
        raise UsageError(f"cannot open '{path}': permission denied")


def _check_module(name: str) -> None:
    """Checks the first part of the name. Finding the rest runs code, so that waits for `run`."""
    top = name.partition(".")[0]
    if not top or not (PathFinder.find_spec(top, [os.getcwd()]) or importlib.util.find_spec(top)):
        raise _no_module(name)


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


def _find_main(path: str) -> ModuleSpec:
    spec = PathFinder.find_spec("__main__", [os.path.abspath(path)])
    if spec is None:
        raise UsageError(f"cannot run '{path}': it holds no __main__.py")
    return spec


def _unshadow(folder: str, script: str) -> None:
    """Forgets modules that TensorFlow imported early, and that would hide the script's siblings."""
    siblings = {module.name for module in pkgutil.iter_modules([folder or "."])}
    siblings -= {*_NEVER_SHADOWED, *sys.builtin_module_names, Path(script).stem}
    hidden = {name for name in siblings & sys.modules.keys() if not _is_loaded_from(folder, name)}
    for name in list(sys.modules):
        if name.partition(".")[0] in hidden:
            del sys.modules[name]


def _is_loaded_from(folder: str, name: str) -> bool:
    file = Path(getattr(sys.modules[name], "__file__", None) or os.devnull)
    home = file.parent.parent if file.stem == "__init__" else file.parent
    return home.resolve() == Path(folder).resolve()


def _execute(main: ModuleType) -> None:
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    loader: Any = main.__loader__
    if isinstance(loader, _python2.Python2Loader):
        loader.exec_module(main)
    elif main.__spec__:
        exec(loader.get_code(main.__spec__.name), vars(main))
    else:
        source = loader.get_data(main.__file__) if loader else sys.stdin.buffer.read()
        exec(compile(source, str(main.__file__), "exec", dont_inherit=True), vars(main))


def _exit_code(request: SystemExit) -> int:
    if request.code is None or isinstance(request.code, int):
        return request.code or 0
    print(request.code, file=sys.stderr)
    return 1


def _users_frames(traceback: TracebackType | None) -> TracebackType | None:
    shown = []
    while traceback:
        if not str(traceback.tb_frame.f_globals.get("__name__")).startswith(_HIDDEN_FRAMES):
            shown.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(shown):
        entry.tb_next, traceback = traceback, entry
    return traceback


def _share_with_children(program: Program) -> None:
    """Sets up the processes that `multiprocessing` starts from a fresh interpreter.

    Such a child would import the script on plain TensorFlow 2, untranslated. But first it
    unpickles its instructions, so they now include a call of `_start_child`.
    """
    stock_instructions = multiprocessing.spawn.get_preparation_data

    def instructions(name: str) -> dict[str, Any]:
        data = stock_instructions(name)
        module = data.pop("init_main_from_name", "")
        script = data.pop("init_main_from_path", "")
        # Like `multiprocessing`, skip a __main__.py, which seldom has a guard.
        is_skipped = module.endswith("__main__") or program.target == _STDIN
        target = "" if is_skipped else module or script
        child = dataclasses.replace(program, target=target, is_module=bool(module))
        settings = dataclasses.asdict(_config.current()) if "tensorflow" in sys.modules else None
        start = _CallWhenUnpickled(_start_child, (child, settings, logger.level, data))
        return {**data, "tf1compat": start}

    multiprocessing.spawn.get_preparation_data = instructions


@dataclasses.dataclass
class _CallWhenUnpickled:
    function: Callable[..., None]
    arguments: tuple

    def __reduce__(self) -> tuple:
        return self.function, self.arguments


def _start_child(
    program: Program, settings: dict[str, Any] | None, log_level: int, data: dict[str, Any]
) -> None:
    logger.setLevel(log_level)
    if settings is not None:
        _config.update(**settings)
        install()
    if program.python2:
        _python2.install()
    multiprocessing.spawn.prepare(data)
    _share_with_children(program)
    if program.target:
        _unshadow(program._folder(), program.target)
        _execute(program._create_main("__mp_main__"))
