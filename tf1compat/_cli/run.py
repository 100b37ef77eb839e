"""`tf1compat run`: an unchanged script, under the layer."""

from __future__ import annotations

import argparse

from tf1compat import _launcher, _settings
from tf1compat._errors import UsageError
from tf1compat._install import install


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Declares the subcommand."""
    parser = subparsers.add_parser("run", help="run a TF1 script unchanged", allow_abbrev=False)
    parser.add_argument("--engine", choices=_settings.ENGINES, default="data")
    _launcher.add_arguments(parser)
    parser.set_defaults(main=main)


def main(arguments: argparse.Namespace) -> int:
    """Runs the script and returns its exit code."""
    program = _launcher.Program.from_arguments(arguments)
    try:
        install(engine=arguments.engine)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return program.run()
