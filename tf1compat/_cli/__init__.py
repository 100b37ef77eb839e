"""The `tf1compat` command, whose entry point is `main`. It imports TensorFlow only when needed."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from tf1compat._cli import check, convert, doctor, execute, explain, run
from tf1compat._diagnostics.errors import UsageError

# Each module has the texts `HELP`, `add_arguments(parser)`, and `main(arguments) -> exit code`.
COMMANDS = {
    "doctor": doctor,
    "run": run,
    "exec": execute,
    "explain": explain,
    "check": check,
    "convert": convert,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Puts the words after `--` in `script_args`, for a command that has that default."""
        if self.get_default("script_args") is None or "--" not in args:
            return super().parse_known_args(args, namespace)
        end = args.index("--")
        namespace, unknown = super().parse_known_args(args[:end], namespace)
        namespace.script_args = tuple(args[end + 1 :])
        return namespace, unknown


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one subcommand.

    Args:
        argv: The words after "tf1compat". By default, those of this process.

    Returns:
        The subcommand's exit code, or 2 after printing a usage error.
    """
    parser = _Parser(
        prog="tf1compat",
        description="Run TensorFlow 1 queue-runner code on today's TensorFlow, on tf.data.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, allow_abbrev=False, **command.HELP)
        subparser.set_defaults(main=command.main)
        command.add_arguments(subparser)
    try:
        arguments = parser.parse_args(argv)
        return arguments.main(arguments)
    except UsageError as error:
        print(f"tf1compat: {error}", file=sys.stderr)
        return 2
