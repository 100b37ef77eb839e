"""The command-line arguments that name a function and say how to call it."""

from __future__ import annotations

import argparse
import ast
import contextlib
import dataclasses
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tf1compat._diagnostics import versions
from tf1compat._diagnostics.errors import UnsupportedPipelineError, UsageError

if TYPE_CHECKING:
    from tf1compat._migrate.check.findings import Verdict


@dataclasses.dataclass(frozen=True)
class Function:
    """A function at the top level of a file. A temporary file stands in for the one at `home`."""

    path: Path
    name: str
    home: Path | None = None

    @classmethod
    def parse(cls, text: str) -> Function:
        path, _, name = text.rpartition(":")
        if not path or not name.isidentifier():
            raise UsageError(f"expected FILE.py:FUNCTION, not {text!r}")
        if not Path(path).is_file():
            raise UsageError(f"no such file: {path}")
        return cls(Path(path), name)

    def __str__(self) -> str:
        return f"{self.path}:{self.name}"


def add_call_options(parser: argparse.ArgumentParser) -> None:
    """Declares the options that `compare` reads."""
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


def compare(old: Function, new: Function | None, arguments: argparse.Namespace) -> Verdict:
    """Loads and compares the functions. Raises `UsageError` if one of them does not run."""
    args, kwargs = _parse_arguments(arguments.arg)
    versions.check()

    from tf1compat._migrate.check import compare, loading, progress

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        stack.enter_context(_errors_as_one_line([old, new] if new else [old]))

        def load(function: Function, is_tf1: bool) -> Callable[..., Any]:
            home = function.home or function.path
            found = stack.enter_context(loading.loaded(function.path, function.name, home, is_tf1))
            try:
                inspect.signature(found).bind(*args, **kwargs)
            except TypeError as error:
                raise UsageError(f"cannot call {function}: {error} (see --arg)") from None
            return found

        functions = load(old, is_tf1=True), load(new, is_tf1=False) if new else None
        watch = stack.enter_context(progress.progress_bar())
        limits = arguments.max_rows, 1e-5 if arguments.tolerance is None else arguments.tolerance
        return compare.compare(*functions, args, kwargs, *limits, watch)


@contextlib.contextmanager
def _errors_as_one_line(functions: Sequence[Function]) -> Iterator[None]:
    from tf1compat._migrate.check.findings import CannotCheck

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
