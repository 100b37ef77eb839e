import sys
import threading
import warnings

import numpy as np
import pytest

from tf1compat._diagnostics import numpy1

pytestmark = pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 has none of these faults")


@pytest.fixture(autouse=True)
def _hooks(monkeypatch):
    """pytest has hooks of its own, so the layer's are put on top of silent ones."""
    monkeypatch.setattr(sys, "excepthook", lambda *error: None)
    monkeypatch.setattr(threading, "excepthook", lambda arguments: None)
    monkeypatch.setattr(warnings, "showwarning", lambda *warning: None)
    numpy1.install.__wrapped__()


@pytest.mark.parametrize(
    ("fault", "is_numpy2s"),
    [
        (lambda: np.uint8(3) * 300, True),
        (lambda: np.array([-1], np.uint8), True),
        (lambda: np.array([1], copy=False), True),
        (lambda: np.ones(2) + np.ones(3), False),
    ],
)
def test_an_uncaught_error_names_the_extra_if_numpy_1_had_no_such_error(fault, is_numpy2s, capsys):
    with pytest.raises(Exception) as raised:
        fault()
    sys.excepthook(raised.type, raised.value, raised.tb)
    assert ("tf1compat[numpy1]" in capsys.readouterr().err) == is_numpy2s


def test_so_does_an_error_in_a_thread(capsys):
    thread = threading.Thread(target=lambda: np.uint8(3) * 300)
    thread.start()
    thread.join()
    assert "tf1compat[numpy1]" in capsys.readouterr().err


def test_an_overflow_names_it_once(capsys):
    show = warnings.showwarning
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = show
        assert [0 + np.uint8(200) + np.uint8(250) for _ in range(2)] == [194, 194]
    assert capsys.readouterr().err.count("tf1compat[numpy1]") == 1
