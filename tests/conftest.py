"""The suite runs in two processes, because the layer cannot be switched off again.

`pytest` runs everything but tests/tf2, under the layer. `pytest --tf2` runs tests/tf2 on plain
TensorFlow 2.
"""

import os
import signal
from pathlib import Path

import pytest

import tf1compat
from tf1compat._diagnostics import report

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
TF2_TESTS = Path(__file__).parent / "tf2"


def pytest_addoption(parser):
    parser.addoption("--tf2", action="store_true", help="run tests/tf2, without the layer")


def pytest_configure(config):
    # A background job ignores Ctrl-C, and so would the scripts that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not config.getoption("--tf2"):
        tf1compat.install()


def pytest_ignore_collect(collection_path, config):
    is_tf2_test = TF2_TESTS in collection_path.parents
    if collection_path.is_file() and is_tf2_test != config.getoption("--tf2"):
        return True
    return None


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _fresh_graph(request):
    if request.config.getoption("--tf2"):
        yield
        return
    import tensorflow as tf

    report.clear()
    with tf.Graph().as_default():
        yield
