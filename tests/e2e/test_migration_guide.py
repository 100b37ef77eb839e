"""Follows migration_guide.md: saves its files, types its commands and compares their output."""

import contextlib
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from absl import flags

from tests.launching import run, warm_command
from tf1compat import data
from tf1compat._cli import main

pytestmark = pytest.mark.tf2

GUIDE = (Path(__file__).parents[2] / "migration_guide.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', GUIDE, re.MULTILINE | re.DOTALL)
WITHOUT_TF1COMPAT = "import runpy, sys; sys.modules['tf1compat'] = None; runpy.run_path('main.py')"
FAILURES = "The pipelines differ", "AssertionError"


@pytest.fixture
def forked():
    with warm_command() as command:
        yield command


@contextlib.contextmanager
def like_a_new_process():
    """Forgets the project's modules and flags afterwards."""
    known = set(flags.FLAGS)
    try:
        yield
    finally:
        for name in set(flags.FLAGS) - known:
            delattr(flags.FLAGS, name)
        for path in Path.cwd().glob("*.py"):
            sys.modules.pop(path.stem, None)


def type_in(command, capsys, forked):
    """The exit code and the output. A command that switches the layer on gets its own process."""
    match shlex.split(command):
        case ["cat", name]:
            return 0, Path(name).read_text()
        case ["python", "main.py"]:
            done = run("-c", WITHOUT_TF1COMPAT, through=[sys.executable])
        case ["python", name]:
            try:
                runpy.run_path(name, run_name="__main__")
            except AssertionError as error:
                return 1, f"{capsys.readouterr().out}AssertionError: {error}"
            return 0, capsys.readouterr().out
        case ["pytest", "-q", name]:
            tests = [test for key, test in runpy.run_path(name).items() if key.startswith("test")]
            return 0, f"{len([test() for test in tests])} passed"
        case ["tf1compat", "check" | "convert" as name, function, *arguments] if ":" in function:
            return main([name, function, *arguments]), "".join(capsys.readouterr())
        case ["tf1compat", *arguments]:
            done = forked(*arguments)
    return done.returncode, done.stdout + done.stderr


def apply(diff, path):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def has_lines(output, expected):
    """Whether the expected lines come in order. "..." stands for any text within a line."""
    lines = iter(output.splitlines())
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in expected.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def test_every_step_works_as_printed(capsys, monkeypatch, forked):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # A file may change within a second.
    commands = []
    for language, title, text in BLOCKS:
        if language == "python":
            Path(title).write_text(text)
        elif language == "diff":
            apply(text, Path(title))
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            with like_a_new_process():
                code, output = type_in(command, capsys, forked)
            assert code == expected.startswith(FAILURES), f"{command}\n{output}"
            assert has_lines(output, expected), f"{command}\n{output}"
            commands.append(command.split()[1])
    assert {"doctor", "run", "check", "bridge.py", "convert", "port.py", "main.py"} <= set(commands)
    assert not any("compat" in Path(name).read_text() for name in ("main.py", "pictures.py"))


def test_the_table_names_every_building_block_and_no_other():
    assert set(re.findall(r"[`(]data\.(\w+)", GUIDE)) == set(data.__all__)
