"""The message for a name that does not work."""

import sys

from tf1compat.shims._core import advice
from tf1compat.shims._core.proxy import Proxy


def test_a_part_of_scipy_asks_for_scipy_where_only_its_stand_in_exists(monkeypatch):
    assert "pip install" not in advice.message("scipy.io")
    monkeypatch.setitem(sys.modules, "scipy", Proxy("scipy", lambda: sys))
    assert "pip install scipy" in advice.message("scipy.io")
