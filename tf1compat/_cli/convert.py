"""`tf1compat convert`: a TF1 input function, rewritten on tf.data."""

from __future__ import annotations

import argparse
import difflib
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from tf1compat._cli import launcher
from tf1compat._cli.check import add_call_options, compare
from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader import Function

if TYPE_CHECKING:
    from tf1compat._migrate.convert.convert import Conversion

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
    launcher.add_python2_option(parser)


def main(arguments: argparse.Namespace) -> int:
    """Prints or writes the conversion, and returns the exit code."""
    old = Function.parse(arguments.function, arguments.script_args, arguments.python2)
    output = arguments.output
    _check_options(arguments)
    versions.check()

    from tf1compat._migrate.convert.convert import convert
    from tf1compat._migrate.convert.source import Refusal

    try:
        conversion = convert(old.path, old.name, old.python2)
    except Refusal as refusal:
        is_fed = "from_generator" in str(refusal)
        advice = " tf1compat.to_dataset needs no rewrite, and may take this function."
        _say(f"{refusal}.{'' if is_fed else advice}")
        return 1
    if conversion.obstacle:
        _say(f"other modules are imported as they are. {conversion.obstacle}.")
    if output is None:
        before, after = conversion.before.code, conversion.after.code
        lines = before.splitlines(keepends=True), after.splitlines(keepends=True)
        sys.stdout.writelines(difflib.unified_diff(*lines, str(old), f"{old} on tf.data"))
        sys.stdout.flush()
    if not arguments.no_check and not _passes_check(old, conversion, arguments):
        if output is not None:
            _say(f"{output} was not written. To get it anyway, pass --no-check and no arguments.")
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
    is_for_check = (
        _has_arguments(arguments) or arguments.max_rows or arguments.tolerance is not None
    )
    if arguments.no_check and is_for_check:
        raise UsageError(
            "--arg, --max-rows, --tolerance and the file's own arguments are for the check, "
            "which --no-check skips"
        )


def _has_arguments(arguments: argparse.Namespace) -> bool:
    return bool(arguments.arg or arguments.script_args)


def _passes_check(old: Function, conversion: Conversion, arguments: argparse.Namespace) -> bool:
    """False if the check ran and failed. Without arguments, it may be unable to run."""
    from tf1compat._migrate.convert.fed_classes import FedFunction

    with tempfile.TemporaryDirectory() as folder:
        # AutoGraph reads a function's source from its file.
        path = Path(folder, f"{old.path.stem}_converted.py")
        path.write_bytes(conversion.after.bytes)
        new = Function(path, conversion.name, old.path, old.argv)
        fed = FedFunction(**vars(old), classes=conversion.fed_classes)
        try:
            verdict = compare(fed, new, arguments, is_converted=True)
        except UsageError as error:
            if str(error).startswith(str(new.path)):
                _say(f"the result fails at line {str(error).removeprefix(f'{new.path}:')}")
                return False
            if old.is_call or _has_arguments(arguments):
                raise
            _say(f"the result is not checked: {error}")
            return True
    print(verdict, file=sys.stderr)
    return verdict.is_same


def _say(message: str) -> None:
    print(f"tf1compat: {message}", file=sys.stderr)
