import importlib.util
import textwrap
from pathlib import Path

import pytest

from tf1compat._python2 import Python2Loader


@pytest.fixture
def python2():
    """Runs indented Python 2 source as the module old.py, and returns its globals."""

    def run(source):
        path = Path("old.py").absolute()
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        spec = importlib.util.spec_from_loader("old", Python2Loader("old", str(path)))
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return vars(module)

    return run
