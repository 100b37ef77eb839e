"""`tf1compat check`: a script or an input function on real queues, beside the same on tf.data."""

from __future__ import annotations

import argparse
import ast
import contextlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tf1compat._cli import check_script, launcher
from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UnsupportedPipelineError, UsageError
from tf1compat._migrate.check.findings import CannotCheck, Verdict
from tf1compat._migrate.loader import Function

HELP = {
    "help": "compare a script's pipelines, or one input function, on queues and on tf.data",
    "usage": (
        "%(prog)s [options] SCRIPT [-- ARGS]\n"
        "       %(prog)s [options] OLD.py:FUNCTION [NEW.py:FUNCTION] [-- ARGS]"
    ),
    "epilog": "Exit code: 0 if no difference is found, 1 if one is, 2 if the check cannot run.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    parser.add_argument(
        "old",
        metavar="SCRIPT | OLD.py:FUNCTION",
        help="a script, which runs up to the start of its runners, or what builds a queue pipeline",
    )
    parser.add_argument(
        "new",
        metavar="NEW.py:FUNCTION",
        nargs="?",
        help="returns a dataset (default: the old function, compiled by to_dataset)",
    )
    add_call_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    launcher.add_python2_option(parser)
    check_script.add_arguments(parser)


def main(arguments: argparse.Namespace) -> int:
    """Prints the verdict and returns the exit code."""
    # TensorFlow logs a warning for each runner that is stopped, and a check stops hundreds.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if not Function.is_named(arguments.old):
        return check_script.main(arguments, _tolerance(arguments))
    check_script.refuse_options(arguments)
    old = Function.parse(arguments.old, arguments.script_args, arguments.python2)
    new = None if arguments.new is None else Function.parse(arguments.new, old.argv)
    verdict = compare(old, new, arguments)
    print(json.dumps(verdict.to_json(), indent=2) if arguments.format == "json" else verdict)
    return 0 if verdict.is_same else 1


def add_call_options(parser: argparse.ArgumentParser) -> None:
    """Declares the options that say how to call a function, which `convert` has too."""
    parser.set_defaults(script_args=())
    parser.add_argument(
        "-a",
        "--arg",
        action="append",
        default=[],
        metavar="[NAME=]VALUE",
        help="an argument for the function: a Python literal, or else text (repeatable)",
    )
    parser.add_argument(
        "--max-rows",
        type=_positive,
        metavar="N",
        help="rows to read in one run (default: 100000 with an epoch limit, else 4000)",
    )
    parser.add_argument(
        "--tolerance",
        type=_fraction,
        metavar="X",
        help="the relative error allowed in floats (default: 1e-5)",
    )


def compare(
    old: Function, new: Function | None, arguments: argparse.Namespace, is_converted: bool = False
) -> Verdict:
    """Loads and compares the functions. Raises `UsageError` if one of them does not run."""
    args, kwargs = _parse_arguments(arguments.arg)
    versions.check()

    from tf1compat._cli.progress import progress_bar
    from tf1compat._migrate.check import compare, plain_tf2

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        stack.enter_context(_errors_as_one_line([old, new] if new else [old]))

        def load(function: Function, is_tf1: bool) -> Callable[..., Any]:
            if function.is_call and (args or kwargs):
                raise UsageError(f"{function} has its arguments already, so it takes no --arg")
            found = stack.enter_context(function.loaded(is_tf1))
            try:
                inspect.signature(found).bind(*args, **kwargs)
            except TypeError as error:
                raise UsageError(f"cannot call {function}: {error} (see --arg)") from None
            return found

        alone = plain_tf2.try_alone(old, new, args, kwargs) if new else []
        functions = load(old, is_tf1=True), load(new, is_tf1=False) if new else None
        watch = stack.enter_context(progress_bar())
        limits = arguments.max_rows, _tolerance(arguments)
        is_quick = new is None or is_converted
        verdict = compare.compare(*functions, args, kwargs, *limits, watch, is_quick)
        return verdict.adding(*alone) if verdict.is_same else verdict


def _tolerance(arguments: argparse.Namespace) -> float:
    return 1e-5 if arguments.tolerance is None else arguments.tolerance


@contextlib.contextmanager
def _errors_as_one_line(functions: Sequence[Function]) -> Iterator[None]:
    """Turns an error in the functions' files into a `UsageError` with the user's line."""
    try:
        yield
    except UsageError:
        raise
    except (CannotCheck, UnsupportedPipelineError) as error:
        raise UsageError(str(error)) from error
    except (Exception, SystemExit) as error:
        files = {str(function.path) for function in functions}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
        if not frames:
            raise
        # AutoGraph puts a trace first, and the original message last.
        message = (str(error).strip().splitlines() or [""])[-1].strip()
        kind = f"{type(error).__name__}: "
        where = f"{frames[-1].filename}:{frames[-1].lineno}"
        raise UsageError(f"{where}: {kind}{message.removeprefix(kind)}") from error


def _parse_arguments(words: Sequence[str]) -> tuple[list[Any], dict[str, Any]]:
    args, kwargs = [], {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (equals and name.isidentifier()):
            args.append(_literal(word))
        elif name in kwargs:
            raise UsageError(f"--arg {name} is given twice")
        else:
            kwargs[name] = _literal(value)
    return args, kwargs


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        if text.startswith(("[", "(", "{")):
            raise UsageError(f"--arg {text} is not a Python literal: quote its strings") from None
        return text


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _fraction(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to below 1, not {text!r}")
