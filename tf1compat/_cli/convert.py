"""`tf1compat convert`: a TF1 input function, rewritten on tf.data."""

from __future__ import annotations

import argparse
import dataclasses
import difflib
import sys
import tempfile
from pathlib import Path

from tf1compat._cli.check import add_call_options, compare
from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader import Function

HELP = {
    "help": "rewrite a TF1 input function on tf.data",
    "epilog": "Exit code: 0 if converted, 1 if refused or the check fails, 2 for bad usage.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    parser.add_argument("function", metavar="FILE.py:FUNCTION", help="builds a queue pipeline")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="NEW.py",
        help="a new file for the function and what it needs (default: print a diff)",
    )
    parser.add_argument(
        "--no-check", action="store_true", help="do not run the function to check the result"
    )
    add_call_options(parser)


def main(arguments: argparse.Namespace) -> int:
    """Prints or writes the conversion, and returns the exit code."""
    old, output = Function.parse(arguments.function, arguments.script_args), arguments.output
    _check_options(arguments)
    versions.check()

    from tf1compat._migrate.convert.convert import convert
    from tf1compat._migrate.convert.source import Refusal

    try:
        conversion = convert(old.path, old.name)
    except Refusal as refusal:
        _say(f"{refusal}. tf1compat.to_dataset needs no rewrite, and may take this function.")
        return 1
    if output is None:
        before, after = conversion.before.code, conversion.after.code
        lines = before.splitlines(keepends=True), after.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, str(old), f"{old} on tf.data"))
        sys.stdout.flush()
    if not arguments.no_check and not _passes_check(old, conversion.after.bytes, arguments):
        if output is not None:
            _say(f"{output} was not written. To get it anyway, pass --no-check in place of --arg.")
        return 1
    if output is not None:
        try:
            with output.open("xb") as file:
                file.write(conversion.after.bytes)
        except OSError as error:
            raise UsageError(f"cannot write {output}: {error.strerror}") from None
        _say(f"wrote {output}")
    return 0


def _check_options(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output is not None and output.exists():
        raise UsageError(f"{output} exists, and convert never overwrites a file")
    if output is not None and not output.parent.is_dir():
        raise UsageError(f"no such folder: {output.parent}")
    if arguments.no_check and (
        arguments.arg or arguments.max_rows or arguments.tolerance is not None
    ):
        raise UsageError(
            "--arg, --max-rows and --tolerance are for the check, which --no-check skips"
        )


def _passes_check(old: Function, source: bytes, arguments: argparse.Namespace) -> bool:
    """False if the check ran and failed. Without `--arg`, being unable to run it is no failure."""
    with tempfile.TemporaryDirectory() as folder:
        # AutoGraph reads a function's source from its file.
        path = Path(folder, f"{old.path.stem}_converted.py")
        new = dataclasses.replace(old, path=path, home=old.path)
        new.path.write_bytes(source)
        try:
            verdict = compare(old, new, arguments)
        except UsageError as error:
            if str(error).startswith(str(new.path)):
                _say(f"the result fails at line {str(error).removeprefix(f'{new.path}:')}")
                return False
            if arguments.arg:
                raise
            _say(f"the result is not checked: {error}")
            return True
    print(verdict, file=sys.stderr)
    return verdict.is_same


def _say(message: str) -> None:
    print(f"tf1compat: {message}", file=sys.stderr)
