"""`tf1compat explain`: what the layer makes of a script's pipelines."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence

from tf1compat._cli import launcher, run
from tf1compat._cli.json_report import as_json
from tf1compat._diagnostics import report, versions
from tf1compat._diagnostics.errors import StopScript
from tf1compat._install import install_on_import
from tf1compat._migrate.loader import Script

HELP = {
    "help": "show a script's pipelines and shims",
    "description": "Run a script up to its first start of the runners, and show its pipelines.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    parser.add_argument("--format", choices=("tree", "json", "mermaid"), default="tree")
    run.add_compiler_arguments(parser)
    launcher.add_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    """Prints the explanation. A script that fails before any runner starts sets the code."""
    from tf1compat._cli import render

    script, args = launcher.read_arguments(arguments)
    run.apply_settings(arguments, explain=True)
    code = run_until_start(script, args)
    if code and not report.pipelines():
        return code
    contents, out = as_json(), sys.stdout
    if arguments.format == "json":
        print(json.dumps(contents, indent=2), file=out)
    elif arguments.format == "mermaid":
        print(render.as_mermaid(contents), file=out)
    else:
        render.print_tree(contents, out)
    return 0


def run_until_start(
    script: Script, args: Sequence[str], on_install: Callable[[], None] = lambda: None
) -> int:
    """Runs a script under the `explain` setting, which stops it at the start of its input.

    Args:
        script: The program.
        args: Its arguments.
        on_install: Called when the layer is installed, which is when TensorFlow is first imported.

    Returns:
        The script's exit code, or 0 if it was stopped.
    """

    @contextlib.contextmanager
    def installing() -> Iterator[None]:
        with script.libraries_first():
            yield
            on_install()

    def show_unless_stopped(failure: threading.ExceptHookArgs) -> None:
        if not issubclass(failure.exc_type, StopScript):
            show(failure)

    versions.require()
    install_on_import(installing)
    if "tensorflow" in sys.modules:
        on_install()
    show, threading.excepthook = threading.excepthook, show_unless_stopped
    with _stdout_to_stderr(), contextlib.suppress(StopScript):
        return launcher.launch(script, args)
    return 0


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keeps what the script and its child processes print out of the command's result."""
    out = sys.stdout
    out.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        out.flush()
        os.dup2(saved, 1)
        os.close(saved)
