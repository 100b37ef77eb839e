"""`tf1compat run` refuses a bad command line before it runs anything."""

import pytest

from tests.launching import write
from tf1compat import _cli


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--engine", "queues", "--strict"], "strict applies to the 'data' engine"),
        (["--engine", "queues", "--profile"], "--profile applies to the 'data' engine"),
        (["--engine", "queues", "--cache", "1G"], "cache applies to the 'data' engine"),
        (["--cache", "lots"], "a size such as 512M or 2G, not 'lots'"),
        (["--cache=-1G"], "not '-1G'"),
        (["--cache", "2"], "2 bytes holds nothing"),
        (["--service", "localhost"], "grpc://HOST:PORT"),
        (["--report", "no/such/folder.json"], "cannot write the report"),
        (["--report", "train.py"], "would overwrite"),
        (["--fast"], "--fast"),
    ],
)
def test_a_bad_option_gets_one_line(options, message, capsys):
    write({"train.py": "raise SystemExit(7)"})
    assert _cli.main(["run", *options, "train.py"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.py", "cannot open 'absent.py': no such file"),
        ("empty", "holds no __main__.py"),
        ("-m absent", "no module named 'absent'"),
        ("-m absent.py", "-m takes a module's name"),
        ("--bogus here.py", "unrecognized arguments: --bogus"),
        ("--python2 -", "cannot read standard input"),
        ("", "required: SCRIPT"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_line(capsys, arguments, message):
    write({"here.py": "", "empty/data.txt": ""})
    assert _cli.main(["run", *arguments.split()]) == 2
    printed, errors = capsys.readouterr()
    (line,) = errors.splitlines()
    assert message in line
    assert not printed
