"""Runs programs in a new process, through the launcher alone or through the whole command."""

import subprocess
import sys
import textwrap
from pathlib import Path

COMMAND = [sys.executable, "-m", "tf1compat", "run"]
# The same arguments without the layer, which saves the seconds that importing TensorFlow takes.
LAUNCHER = [
    sys.executable,
    "-c",
    "import argparse, sys; from tf1compat._cli import launcher;"
    "parser = argparse.ArgumentParser(); launcher.add_arguments(parser);"
    "sys.exit(launcher.launch(*launcher.read_arguments(parser.parse_args())))",
]


def write(files):
    """Creates each file of a {path: indented source} dictionary."""
    for name, source in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")


def run(*arguments, through=LAUNCHER, stdin=""):
    """The finished process."""
    return subprocess.run(
        [*through, *arguments], input=stdin, capture_output=True, text=True, timeout=180
    )


def output(*arguments, **options):
    """What a successful process printed."""
    process = run(*arguments, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
