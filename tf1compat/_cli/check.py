"""`tf1compat check`: an input function on real queues, beside its compiled or rewritten form."""

from __future__ import annotations

import argparse
import json

from tf1compat._cli._functions import Function, add_call_options, compare


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Declares the subcommand."""
    parser = subparsers.add_parser(
        "check",
        help="compare a TF1 input function with its compiled or rewritten form",
        epilog="Exit code: 0 if no difference is found, 1 if one is, 2 if the check cannot run.",
        allow_abbrev=False,
    )
    parser.add_argument("old", metavar="OLD.py:FUNCTION", help="builds a queue pipeline")
    parser.add_argument(
        "new",
        metavar="NEW.py:FUNCTION",
        nargs="?",
        help="returns a dataset (default: the old function, compiled by to_dataset)",
    )
    add_call_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.set_defaults(main=main)


def main(arguments: argparse.Namespace) -> int:
    """Prints the verdict and returns the exit code."""
    old = Function.parse(arguments.old)
    new = None if arguments.new is None else Function.parse(arguments.new)
    verdict = compare(old, new, arguments)
    print(json.dumps(verdict.to_json(), indent=2) if arguments.format == "json" else verdict)
    return 0 if verdict.is_same else 1
