"""Follows migration_guide.md: saves its files, types its commands and compares their output."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.launching import warm_command
from tf1compat import data
from tf1compat._cli import main

pytestmark = pytest.mark.tf2

GUIDE = (Path(__file__).parents[2] / "migration_guide.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', GUIDE, re.MULTILINE | re.DOTALL)


@pytest.fixture
def forked():
    with warm_command() as command:
        yield command


def type_in(command, capsys, forked):
    """The exit code and the output. A command that switches the layer on gets its own process."""
    match shlex.split(command):
        case ["cat", name]:
            return 0, Path(name).read_text()
        case ["python", name]:
            runpy.run_path(name, run_name="__main__")
            return 0, capsys.readouterr().out
        case ["pytest", "-q", name]:
            tests = [test for key, test in runpy.run_path(name).items() if key.startswith("test")]
            return 0, f"{len([test() for test in tests])} passed"
        case ["tf1compat", "check" | "convert" as name, *arguments]:
            return main([name, *arguments]), "".join(capsys.readouterr())
        case ["tf1compat", *arguments]:
            done = forked(*arguments)
            return done.returncode, done.stdout + done.stderr


def has_lines(output, expected):
    """Whether the expected lines come in order. "..." stands for any text within a line."""
    lines = iter(output.splitlines())
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in expected.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def test_every_step_works_as_printed(capsys, monkeypatch, forked):
    monkeypatch.syspath_prepend(Path.cwd())
    commands = []
    for language, title, text in BLOCKS:
        if language == "python":
            Path(title).write_text(text)
            continue
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            code, output = type_in(command, capsys, forked)
            assert code == int("The pipelines differ" in expected), f"{command}\n{output}"
            assert has_lines(output, expected), f"{command}\n{output}"
            commands.append(command.split()[1])
    assert {"run", "explain", "check", "peek.py", "convert", "train_keras.py"} <= set(commands)


def test_the_table_names_every_building_block_and_no_other():
    assert set(re.findall(r"`data\.(\w+)", GUIDE)) == set(data.__all__)
