"""The layer in one Python process under `tf1compat exec`. `startup/` calls these functions."""

from __future__ import annotations

import argparse
import atexit
import json
import os
import sys
import sysconfig
import time
from importlib.machinery import PathFinder
from pathlib import Path

from tf1compat import _python2
from tf1compat._cli import launcher, run
from tf1compat._cli.json_report import add_to_report
from tf1compat._cli.profile import show_profile
from tf1compat._diagnostics import report
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.installed import is_installed
from tf1compat._diagnostics.log import logger
from tf1compat._install import install_on_import
from tf1compat._migrate.loader import Script

# Marks the command line of a process that `translate` has started again.
_RELAUNCHED = "--tf1compat-python2"


def start(argv: list[str]) -> None:
    """Applies the options of the command, and turns the layer on.

    Args:
        argv: `sys.argv`, as it was before the program began.
    """
    options = argparse.Namespace(**json.loads(os.environ["TF1COMPAT_EXEC_OPTIONS"]))
    run.apply_layer_settings(options)
    atexit.register(_finish, options, os.getpid(), time.monotonic())
    install_on_import(_read_program(argv)[0].libraries_first)


def translate(launcher_file: str) -> None:
    """Turns `--python2` on. Python compiles the main program itself, so that needs a new start.

    Args:
        launcher_file: A script that calls `launch_translated`.
    """
    _python2.install()
    script, args = _read_program(sys.argv)
    if sys.argv[0] == launcher_file or not _is_users(script):
        return
    flags = sys.orig_argv[1 : -len(sys.argv)]
    if script.is_module:  # Any of "-m name", "-mname", "-um name" and "-umname".
        word = sys.orig_argv[-len(sys.argv)]
        joined = (word if word.startswith("-") else flags.pop()).partition("m")[0]
        flags += [joined] if joined != "-" else []
    program = [_RELAUNCHED, "-m" if script.is_module else "--", script.target, *args]
    os.execv(sys.executable, [sys.executable, *flags, launcher_file, *program])


def launch_translated() -> int:
    """Runs the program that `translate` has put on the command line, and returns its exit code."""
    try:
        return launcher.launch(*_read_program(sys.argv))
    except UsageError as error:
        logger.error(error)
        return 2


def _read_program(argv: list[str]) -> tuple[Script, list[str]]:
    if argv[1:2] == [_RELAUNCHED]:
        return Script(argv[3], is_module=argv[2] == "-m", python2=True), argv[4:]
    if argv[0] == "-m":
        word = sys.orig_argv[-len(argv)]
        return Script(word.partition("m")[2] if word.startswith("-") else word, True), argv[1:]
    return Script("-" if argv[0] in ("", "-c") else argv[0]), argv[1:]


def _is_users(script: Script) -> bool:
    """Whether the program is a file of the user's, and not a tool such as pip or pytest."""
    path: str | None = script.target
    if script.is_module:
        spec = PathFinder.find_spec(script.target.partition(".")[0], [os.getcwd(), *sys.path])
        path = next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None
    if not path or not os.path.exists(path) or is_installed(path):
        return False
    return Path(path).absolute().parent != Path(sysconfig.get_path("scripts"))


def _finish(options: argparse.Namespace, process: int, start_time: float) -> None:
    if os.getpid() != process:
        return
    if options.report:
        add_to_report(Path(options.report))
    if options.profile and "tensorflow" in sys.modules:
        show_profile(start_time)
    run.note_idle_cache()
    # The script may have swallowed the error, and an exit handler has no other way to set the code.
    if options.strict and report.has_real_queue():
        for stream in (sys.stdout, sys.stderr, sys.__stdout__):
            getattr(stream, "flush", lambda: None)()
        os._exit(1)
