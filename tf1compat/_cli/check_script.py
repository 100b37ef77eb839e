"""`tf1compat check SCRIPT`: each pipeline of a whole script, on stock queues and on tf.data."""

from __future__ import annotations

import argparse
import contextlib
import json
import multiprocessing
import os
import sys
import threading
import time
from typing import TYPE_CHECKING, Any, NoReturn

from tf1compat import _config
from tf1compat._cli.explain import run_until_start
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.check.findings import Stalled
from tf1compat._migrate.loader import Script

if TYPE_CHECKING:
    from tf1compat._migrate.check.script.job import Checker
    from tf1compat._migrate.check.script.outcomes import ScriptVerdict

_GRACE_SECONDS = 2
_EXIT_CODES = {"same": 0, "real-queue": 0, "different": 1, "not-checked": 2}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options that apply only to a whole script."""
    group = parser.add_argument_group("for a script")
    group.add_argument(
        "--strict", action="store_true", help="exit with 1 if a pipeline keeps a real queue"
    )
    group.add_argument(
        "--no-optimize", dest="optimize", action="store_false", help="turn the optimiser passes off"
    )
    group.add_argument(
        "-m", dest="is_module", action="store_true", help="SCRIPT is the name of a module"
    )


def refuse_options(arguments: argparse.Namespace) -> None:
    """Raises `UsageError` if one of those options has been given with a function."""
    given = {
        "--strict": arguments.strict,
        "--no-optimize": not arguments.optimize,
        "-m": arguments.is_module,
    }
    for option in filter(given.__getitem__, given):
        raise UsageError(f"{option} applies to a whole script, not to {arguments.old}")


def main(arguments: argparse.Namespace, tolerance: float) -> int:
    """Prints the verdict and returns the exit code."""
    if arguments.new is not None or arguments.arg:
        raise UsageError(
            f"expected FILE.py:FUNCTION, not {arguments.old!r}; a whole script takes its "
            "arguments after --"
        )
    threads = set(threading.enumerate())
    verdict = _check(arguments, tolerance)
    print(json.dumps(verdict.to_json(), indent=2) if arguments.format == "json" else verdict)
    is_refused = arguments.strict and any(outcome.reason for outcome in verdict.outcomes)
    code = 1 if is_refused else _EXIT_CODES[verdict.status]
    has_stalled = any(isinstance(outcome.error, Stalled) for outcome in verdict.outcomes)
    if has_stalled or not _workers_end(set(threading.enumerate()) - threads):
        _exit_at_once(code)
    return code


def _workers_end(threads: set[threading.Thread]) -> bool:
    """Waits briefly for the script's threads and processes that Python would wait for at exit."""
    deadline = time.monotonic() + _GRACE_SECONDS
    everyone: list[Any] = [*threads, *multiprocessing.active_children()]
    workers = [worker for worker in everyone if not worker.daemon]
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
    return not any(worker.is_alive() for worker in workers)


def _exit_at_once(code: int) -> NoReturn:
    """Ends the process, whose threads wait for a part of the script that is never going to run."""
    for child in multiprocessing.active_children():
        child.terminate()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def _check(arguments: argparse.Namespace, tolerance: float) -> ScriptVerdict:
    script = Script(arguments.old, arguments.is_module, arguments.python2)
    script.check()
    _config.update(explain=True, optimize=arguments.optimize)
    checker: Checker | None = None
    with contextlib.ExitStack() as stack:

        def attach() -> None:
            # These import TensorFlow, which the script must get to do first.
            from tf1compat._cli.progress import progress_bar
            from tf1compat._migrate.check.script.job import Checker

            nonlocal checker
            checker = Checker(arguments.max_rows, tolerance, progress_bar)
            stack.enter_context(checker.attached())

        code = run_until_start(script, arguments.script_args, attach)
    verdict = checker and checker.verdict()
    if not verdict:
        cause = f"ended with code {code} before it started any" if code else "started no"
        raise UsageError(f"{script.target} {cause} queue runners, so there is nothing to check")
    if verdict.status == "unused":
        raise UsageError(f"{script.target} starts its runners before it builds any op to read them")
    return verdict
