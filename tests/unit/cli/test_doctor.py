"""`tf1compat doctor`: its output and exit codes."""

import json
import sys
from pathlib import Path

import pytest

from tests.launching import write
from tf1compat import _cli


def test_the_text_tells_blockers_from_notes_and_ends_with_the_commands(capsys):
    write({"train.py": "import absent\nprint 1"})
    assert _cli.main(["doctor", "."]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "Read 1 file.",
        "",
        "Blocks a run:",
        "  - absent is not installed. [not-installed]",
        "    at train.py:1",
        "    blocks train.py",
        "",
        "May matter:",
        "  - Python 2 (syntax). Run with --python2. [python2]",
        "    at train.py:2",
        "",
        "Scripts:",
        "  Blocked: train.py",
        "",
        "Try:",
        "  # Find the package that provides absent, and install it",
        "  tf1compat run --python2 train.py",
    ]


def test_json_has_a_version_and_notes_alone_give_0(capsys):
    write({"train.py": "print 1"})
    assert _cli.main(["doctor", "--format", "json", "."]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["version"], report["scripts"][0]["verdict"]) == (1, "clear")
    assert [(f["id"], f["file"], f["line"]) for f in report["findings"]] == [
        ("python2", "train.py", 1)
    ]


def test_none_of_the_project_runs_even_from_the_search_path(monkeypatch, capsys):
    trap = "open('ran', 'w')"
    write({"train.py": f"import wave, net.core\n{trap}", "net/__init__.py": trap})
    write({"net/core.py": trap, "tools/a.py": "import mailbox", "mailbox/x.txt": ""})
    write({"tabnanny.py": trap, "b.py": "import pyclbr, tabnanny, this; print(tabnanny.check)"})
    monkeypatch.syspath_prepend(Path.cwd())
    assert _cli.main(["doctor", "."]) == 0
    assert not Path("ran").exists()
    assert not {"net", "tabnanny", "this"} & set(sys.modules)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "no such folder or file"),
        ("data", "holds no Python file"),
        ("data/a.txt", "is not a folder"),
        ("--format xml .", "invalid choice"),
        ("", "required: FOLDER"),
    ],
)
def test_bad_usage_gets_one_line_and_2(capsys, arguments, message):
    write({"data/a.txt": ""})
    assert _cli.main(["doctor", *arguments.split()]) == 2
    printed, errors = capsys.readouterr()
    (line,) = errors.splitlines()
    assert message in line
    assert not printed
