"""Runs a script as the main program of this process, and of its `multiprocessing` children."""

from __future__ import annotations

import argparse
import dataclasses
import multiprocessing.spawn
import sys
from collections.abc import Sequence
from typing import Any

from tf1compat import _config, _install, _python2
from tf1compat._diagnostics.errors import StopScript, UsageError
from tf1compat._diagnostics.log import logger
from tf1compat._migrate.loader import STDIN, Script, users_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the arguments that name a script."""
    add_python2_option(parser)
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


def add_python2_option(parser: argparse.ArgumentParser) -> None:
    """Declares `--python2`."""
    parser.add_argument(
        "--python2",
        action="store_true",
        help="translate scripts and their own modules from Python 2, in memory",
    )


def read_arguments(arguments: argparse.Namespace) -> tuple[Script, list[str]]:
    """The script that the command line names, and its own arguments. May raise `UsageError`."""
    words = arguments.program
    target, *args = words[1:] if words[0] == "--" else words
    script = Script(target, arguments.is_module, arguments.python2)
    script.check()
    return script, args


def launch(script: Script, args: Sequence[str] = ()) -> int:
    """Runs a script as `__main__`, and prints the traceback if it fails.

    Nothing is undone afterwards, because its threads and exit handlers may still be running.

    Args:
        script: The program.
        args: What follows its name in `sys.argv`.

    Returns:
        Its exit code. `StopScript` and `KeyboardInterrupt` propagate instead.
    """
    if script.python2:
        _python2.install()
    sys.argv = ["-m" if script.is_module else script.target, *args]
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = script.folder
        script.unshadow_siblings()
    try:
        main = script.create_module("__main__")
        if script.is_module:
            sys.argv[0] = str(main.__file__)
        _share_with_children(script)
        script.execute(main)
    except (StopScript, UsageError):
        raise
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        error.__traceback__ = users_frames(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            # Only when Python sees this does it die by SIGINT, which stops a shell's loop too.
            sys.excepthook = lambda *already_shown: None
            raise
        if not script.python2:
            suggest_python2(error)
        return 1
    return 0


def suggest_python2(error: BaseException) -> None:
    """Follows an uncaught error with a line about `--python2`, if that could have avoided it."""
    if suggestion := _python2.suggest_flag(error):
        logger.error(suggestion)


def _share_with_children(script: Script) -> None:
    """Sets up the processes that `multiprocessing` starts from a fresh interpreter.

    Such a child would import the script on plain TensorFlow 2, untranslated. But first it
    unpickles its instructions, so they now include a call of `_start_child`.
    """
    stock_instructions = multiprocessing.spawn.get_preparation_data

    def instructions(name: str) -> dict[str, Any]:
        data = stock_instructions(name)
        module = data.pop("init_main_from_name", "")
        path = data.pop("init_main_from_path", "")
        # Like `multiprocessing`, skip a __main__.py, which seldom has a guard.
        is_skipped = module.endswith("__main__") or script.target == STDIN
        child = Script("" if is_skipped else module or path, bool(module), script.python2)
        settings = dataclasses.asdict(_config.current()) if _install.is_on() else None
        return {**data, "tf1compat": _StartWhenUnpickled((child, settings, logger.level, data))}

    multiprocessing.spawn.get_preparation_data = instructions


class _StartWhenUnpickled(tuple):
    def __reduce__(self) -> tuple:
        return _start_child, tuple(self)


def _start_child(
    script: Script, settings: dict[str, Any] | None, log_level: int, data: dict[str, Any]
) -> None:
    logger.setLevel(log_level)
    if settings is not None:
        _config.update(**settings)
        _install.install_on_import(script.libraries_first)
    if script.python2:
        _python2.install()
    multiprocessing.spawn.prepare(data)
    _share_with_children(script)
    if script.target:
        script.unshadow_siblings()
        script.execute(script.create_module("__mp_main__"))
