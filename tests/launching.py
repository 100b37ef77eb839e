"""Runs programs in a new process, through the launcher alone or through the whole command."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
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
# Installs the layer, and then forks a `tf1compat` command for each line of its input.
_FORK_SERVER = """
import json, os, sys, tf1compat._cli
tf1compat.install()
for line in sys.stdin:
    folder, arguments, outputs = json.loads(line)
    if not os.fork():
        os.chdir(folder)
        for descriptor, path in enumerate(outputs, 1):
            os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
        sys.exit(tf1compat._cli.main(arguments))
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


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


@contextlib.contextmanager
def warm_command():
    """A function that runs `tf1compat` in new processes, which share one TensorFlow import."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _FORK_SERVER], **pipes) as server:

        def command(*arguments):
            with tempfile.TemporaryDirectory() as folder:
                outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
                print(json.dumps([os.getcwd(), arguments, outputs]), file=server.stdin, flush=True)
                code = int(server.stdout.readline())
                printed = [Path(path).read_text("utf-8") for path in outputs]
            return subprocess.CompletedProcess(arguments, code, *printed)

        yield command
