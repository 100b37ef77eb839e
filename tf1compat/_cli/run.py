"""`tf1compat run`: an unchanged script, under the layer."""

from __future__ import annotations

import argparse
import atexit
import os
import time
from pathlib import Path

from tf1compat import _config
from tf1compat._cli import launcher
from tf1compat._cli.json_report import write_report
from tf1compat._cli.profile import show_profile
from tf1compat._diagnostics import cache_usage, report, versions
from tf1compat._diagnostics.errors import UsageError
from tf1compat._diagnostics.log import logger, set_verbose
from tf1compat._install import install_on_import

HELP = {
    "help": "run a TF1 script unchanged",
    "description": "Run a TF1 script as python would, with its queue pipelines on tf.data.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    add_layer_arguments(parser)
    launcher.add_arguments(parser)


def add_layer_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options that `run` shares with `exec`."""
    parser.add_argument(
        "--engine",
        choices=_config.ENGINES,
        default="data",
        help="'queues' keeps TensorFlow's own queue runners (default: data)",
    )
    parser.add_argument(
        "--strict", action="store_true", help="fail where a pipeline would keep a real queue"
    )
    parser.add_argument(
        "--report", metavar="FILE", help="write each pipeline's engine, and the shims used, as JSON"
    )
    parser.add_argument(
        "--profile",
        action="store_true",
        help="say at exit whether the script waited for input, and where that time went",
    )
    add_compiler_arguments(parser)


def add_compiler_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options that `run` shares with `explain`."""
    parser.add_argument(
        "--verbose", action="store_true", help="show each decision of the compiler and the runtime"
    )
    parser.add_argument(
        "--no-optimize", dest="optimize", action="store_false", help="turn the optimiser passes off"
    )
    parser.add_argument(
        "--service",
        metavar="grpc://HOST:PORT",
        help="read and preprocess on the workers of this tf.data service dispatcher",
    )
    parser.add_argument(
        "--cache",
        metavar="SIZE",
        default="0",
        help="keep up to SIZE (such as 2G) of decoded input in memory; files must not change",
    )


def main(arguments: argparse.Namespace) -> int:
    """Runs the script and returns its exit code."""
    script, args = launcher.read_arguments(arguments)
    apply_layer_settings(arguments)
    versions.require()
    # Both wait for the exit, because the script's threads and exit handlers may outlive it.
    if arguments.report:
        atexit.register(_write_report, report_path(arguments.report), os.getpid())
    install_on_import(script.libraries_first)
    if arguments.profile:
        atexit.register(show_profile, time.monotonic())
    code = launcher.launch(script, args)
    note_idle_cache()
    # A script's own `except` clause, or a thread, may have swallowed the error.
    return 1 if code == 0 and arguments.strict and report.has_real_queue() else code


def apply_layer_settings(arguments: argparse.Namespace) -> None:
    """Applies the settings among the options of `add_layer_arguments`. May raise `UsageError`."""
    if arguments.engine == "queues" and (arguments.profile or not arguments.optimize):
        option = "--profile" if arguments.profile else "--no-optimize"
        raise UsageError(f"{option} applies to the 'data' engine, not to 'queues'")
    names = ("engine", "strict", "profile")
    apply_settings(arguments, **{name: vars(arguments)[name] for name in names})


def apply_settings(arguments: argparse.Namespace, **more: object) -> None:
    """Applies the options of `add_compiler_arguments`, and any other settings."""
    if arguments.verbose:
        set_verbose(True)
    try:
        cache = _config.cache_bytes(arguments.cache)
        _config.update(optimize=arguments.optimize, service=arguments.service, cache=cache, **more)
    except ValueError as error:
        raise UsageError(str(error)) from None


def report_path(name: str) -> Path:
    """The file of `--report`. It is checked now, and not only at the end of a long run."""
    path = Path(name).absolute()
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"cannot write the report to '{name}'")
    if path.suffix == ".py":
        raise UsageError(f"--report would overwrite '{name}'; it takes the name of a JSON file")
    return path


def _write_report(path: Path, process: int) -> None:
    if os.getpid() == process:
        write_report(path)


def note_idle_cache() -> None:
    """Says so if `--cache` has found nothing to keep in any of the script's pipelines."""
    pipelines = report.pipelines()
    is_used = cache_usage.current().entries or any("cache" in p.passes for p in pipelines)
    if _config.current().cache and pipelines and not is_used:
        logger.warning(
            "--cache kept nothing: no pipeline on tf.data reads, decodes or resizes the same "
            "input in several epochs. [idle-cache]"
        )
