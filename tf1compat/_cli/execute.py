"""`tf1compat exec`: any command, with the layer in each Python process under it.

`main` puts `startup/` on PYTHONPATH and `startup/bin` on PATH, and then becomes the command, which
so gets the signals and sets the exit code. In each Python process, `startup/sitecustomize.py` waits
until the layer is needed, and then calls `exec_process.start`.
"""

from __future__ import annotations

import argparse
import errno
import json
import os
import shlex
import signal
import sys
import sysconfig
from pathlib import Path

from tf1compat._cli import launcher, run
from tf1compat._cli.json_report import write_report
from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.log import logger

HELP = {
    "help": "run a shell script or any command, with the layer in its Python processes",
    "description": "Run a command so that every Python process under it gets the layer.",
}

_STARTUP = Path(__file__).with_name("startup")
_OPTIONS = ("engine", "strict", "report", "profile", "verbose", "optimize", "service", "cache")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    run.add_layer_arguments(parser)
    launcher.add_python2_option(parser)
    parser.add_argument(
        "command",
        metavar="COMMAND",
        nargs=argparse.PARSER,  # One word, then everything after it, options included.
        help="the program; all that follows is passed to it",
    )


def main(arguments: argparse.Namespace) -> int:
    """Replaces this process with the command. Returns a shell's exit code if it cannot start."""
    command = arguments.command[1:] if arguments.command[0] == "--" else arguments.command
    if os.name != "posix":
        raise UsageError("exec needs Linux or macOS; use 'tf1compat run' for each script")
    if not command or not command[0]:
        raise UsageError("exec needs a command")
    run.apply_layer_settings(arguments)
    versions.require()
    if arguments.report:
        arguments.report = str(run.report_path(arguments.report))
        write_report(Path(arguments.report))
    try:
        _become(command, _environment(arguments))
    except OSError as error:
        logger.error(f"cannot run '{command[0]}': {error.strerror}{_remedy(command)}")
        return 127 if error.errno == errno.ENOENT else 126
    return 0


def _environment(arguments: argparse.Namespace) -> dict[str, str]:
    from tf1compat.shims._core import registry

    # Nearly every process imports the standard library, so there only a lost name starts the layer.
    standard = [name for name in registry.files() if name.split(".")[0] in sys.stdlib_module_names]
    lost = [f"{owner}.{name}" for owner in standard for name in registry.attribute_names(owner)]
    modules = [n for n in registry.files() if n not in standard and not n.startswith("tensorflow.")]
    # Commands such as `jupyter` are found even if the environment has not been activated.
    scripts = sysconfig.get_path("scripts")
    path = [_STARTUP / "bin", None if scripts in os.get_exec_path() else scripts]
    return {
        **os.environ,
        "PATH": _search_path(*path, *os.get_exec_path()),
        "PYTHONPATH": _search_path(_STARTUP, os.environ.get("PYTHONPATH")),
        "TF1COMPAT_EXEC_ATTRIBUTES": " ".join(lost),
        "TF1COMPAT_EXEC_MODULES": " ".join(modules),
        "TF1COMPAT_EXEC_OPTIONS": json.dumps({name: vars(arguments)[name] for name in _OPTIONS}),
        "TF1COMPAT_EXEC_PYTHON": sys.executable,
        "TF1COMPAT_EXEC_PYTHON2": "1" if arguments.python2 else "",
    }


def _search_path(*entries: Path | str | None) -> str:
    return os.pathsep.join(str(entry) for entry in entries if entry)


def _become(command: list[str], environment: dict[str, str]) -> None:
    # Python ignores these two, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        # A script without a "#!" line, which a shell runs by itself.
        os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command], environment)


def _remedy(command: list[str]) -> str:
    if not os.path.isfile(command[0]):
        return ""
    interpreter = "python" if command[0].endswith(".py") else "bash"
    return f". Try: tf1compat exec {shlex.join([interpreter, *command])}"
