import json

import pytest

from tests.launching import write
from tf1compat._diagnostics.installed import is_installed


@pytest.mark.parametrize(
    ("path", "records"),
    [
        ("vendor/lib/core.py", {"vendor/lib-1.dist-info/RECORD": "lib/core.py,sha256=x,3"}),
        ("a, b.py", {"lib-1.dist-info/RECORD": '"a, b.py",,'}),
        ("old/lib.py", {"old/lib-1.egg-info/installed-files.txt": "../lib.py"}),
        ("eggs/lib-1-py3.11.egg/lib/core.py", {}),
        (json.__file__, {}),
        (pytest.__file__, {}),
    ],
)
def test_a_library_is_recognised_wherever_it_was_installed(path, records):
    write(records)
    assert is_installed(path)


def test_the_users_files_beside_libraries_and_in_an_editable_installation_are_not():
    write({"lib-1.dist-info/RECORD": "lib.py,,", "model.egg-info/SOURCES.txt": "model.py"})
    assert not is_installed("model.py")
