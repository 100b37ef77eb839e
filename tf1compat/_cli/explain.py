"""`tf1compat explain`: what the layer makes of a script's pipelines."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import TextIO

from tf1compat._cli import launcher, run
from tf1compat._cli.json_report import as_json
from tf1compat._diagnostics import report, versions
from tf1compat._diagnostics.errors import StopScript
from tf1compat._install import install_on_import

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
    versions.require()
    install_on_import(script.libraries_first)
    code = 0
    with _stdout_to_stderr() as out, contextlib.suppress(StopScript):
        code = launcher.launch(script, args)
    if code and not report.pipelines():
        return code
    contents = as_json()
    if arguments.format == "json":
        print(json.dumps(contents, indent=2), file=out)
    elif arguments.format == "mermaid":
        print(render.as_mermaid(contents), file=out)
    else:
        render.print_tree(contents, out)
    return 0


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[TextIO]:
    """Keeps what the script and its child processes print out of the explanation."""
    out = sys.stdout
    out.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield out
    finally:
        out.flush()
        os.dup2(saved, 1)
        os.close(saved)
