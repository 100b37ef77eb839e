import sys
from pathlib import Path

import pytest

from tests.launching import write
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader import Function

pytestmark = pytest.mark.tf2


def test_a_function_sees_its_scripts_arguments_and_folder_only_while_it_is_loaded():
    write({"job/train.py": "import sys\ndef inputs(): return sys.argv, sys.path[0], __file__"})
    before, job = (sys.argv, sys.path), Path("job").resolve()
    with Function.parse("job/train.py:inputs").loaded(is_tf1=False) as inputs:
        assert inputs() == (["job/train.py"], str(job), str(job / "train.py"))
    assert (sys.argv, sys.path) == before
    assert "train" not in sys.modules


def test_a_sibling_wins_over_a_library_that_was_imported_before(monkeypatch):
    monkeypatch.setitem(sys.modules, "settings", pytest)
    write({"train.py": "from settings import inputs", "settings.py": "def inputs(): return 7"})
    with Function(Path("train.py"), "inputs").loaded(is_tf1=True) as inputs:
        assert inputs() == 7


def test_the_declared_encoding_is_used():
    Path("old.py").write_bytes(b"# coding: latin-1\ndef inputs(): return '\xe9'\n")
    with Function(Path("old.py"), "inputs").loaded(is_tf1=False) as inputs:
        assert inputs() == "\xe9"


@pytest.mark.parametrize("contents", [b"print 'a'", b"x = '\xe9'", b"\0"])
def test_a_file_that_is_not_python3_is_a_usage_error(contents):
    Path("old.py").write_bytes(contents)
    function = Function(Path("old.py"), "inputs")
    with pytest.raises(UsageError, match="is not Python 3") as caught, function.loaded(is_tf1=True):
        pass
    assert ("Pass --python2" in str(caught.value)) == contents.startswith(b"print")
