"""The commands that the report ends with."""

import pytest

from tests.unit.doctor.projects import examine


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"my $job.py": "print(1)"}, ["tf1compat run 'my $job.py'"]),
        ({"-x.py": "print(1)"}, ["tf1compat run ./-x.py"]),
        ({"a.py": "import b", "b.py": "print 1"}, ["tf1compat run --python2 a.py"]),
        (
            {"a.py": "import nets", "nets/__init__.py": "import vgg", "nets/vgg.py": ""},
            ["tf1compat run --python2 a.py"],
        ),
        ({"a.py": "import b\nif f'': b.f()", "b.py": "def f(): xrange"}, ["tf1compat run a.py"]),
        ({"tools/a.py": "import net", "net.py": ""}, ["PYTHONPATH=. tf1compat run tools/a.py"]),
        (
            {"tools/a.py": "import sys; sys.path.append('lib'); import net", "lib/net.py": ""},
            ["tf1compat run tools/a.py"],
        ),
        ({"job/a.py": "from . import net", "job/net.py": ""}, ["tf1compat run -m job.a"]),
        (
            {"a.py": "print 1", "go.sh": "python a.py --fast", "get.sh": "ls"},
            ["tf1compat run --python2 a.py", "tf1compat exec --python2 bash go.sh"],
        ),
        (
            {"a.py": "import jieba, unheard_of"},
            [
                "pip install jieba",
                "# Find the package that provides unheard_of, and install it",
                "tf1compat run a.py",
            ],
        ),
    ],
)
def test_a_script_gets_the_command_that_it_needs(files, commands):
    assert examine(files).commands == commands


def test_the_commands_start_in_the_projects_folder():
    commands = examine({"old job/a.py": "print(1)"}, "old job").commands
    assert commands == ["cd 'old job'", "tf1compat run a.py"]
