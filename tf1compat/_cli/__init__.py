"""The `tf1compat` command. Nothing here imports TensorFlow until a subcommand runs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from tf1compat._cli import check, convert, explain, run
from tf1compat._diagnostics.errors import UsageError

# Each module has `add_parser(subparsers)`, and sets `main(arguments) -> exit code` as a default.
COMMANDS = (run, explain, check, convert)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand and returns its exit code."""
    parser = _Parser(
        prog="tf1compat",
        description="Run TensorFlow 1 queue-runner code on today's TensorFlow, on tf.data.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)
    try:
        arguments = parser.parse_args(argv)
        return arguments.main(arguments)
    except UsageError as error:
        print(f"tf1compat: {error}", file=sys.stderr)
        return 2
