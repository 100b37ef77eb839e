"""The suite runs in two processes, because the layer cannot be switched off again.

`pytest --tf2` runs the modules that are marked `tf2`, on plain TensorFlow 2. `pytest` runs all the
others, under the layer.
"""

import os
import re
import signal
import sys

import pytest

import tf1compat
from tf1compat._diagnostics import report

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
TF2_MARK = re.compile(r"^pytestmark = .*pytest\.mark\.tf2", re.MULTILINE)


def pytest_addoption(parser):
    parser.addoption("--tf2", action="store_true", help="run the modules marked tf2")


def pytest_configure(config):
    # A background job ignores Ctrl-C, and so would the scripts that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not config.getoption("--tf2"):
        tf1compat.install()


def pytest_ignore_collect(collection_path, config):
    """Reads the mark from the text, because importing a module of the other kind may fail."""
    if not collection_path.match("test_*.py"):
        return None
    is_tf2 = bool(TF2_MARK.search(collection_path.read_text("utf-8")))
    return is_tf2 != config.getoption("--tf2") or None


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


@pytest.fixture
def own_imports(tmp_path):
    """Forgets the modules that a test has imported from its folder, and their flags."""
    from absl import flags

    before = {name: flags.FLAGS[name] for name in flags.FLAGS}
    homes = {name: flags.FLAGS.find_module_defining_flag(name) for name in before}
    yield
    for name, module in list(sys.modules.items()):
        if type(module) is type(sys) and str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]
    for name in [name for name in flags.FLAGS if flags.FLAGS[name] is not before.get(name)]:
        delattr(flags.FLAGS, name)
        if name in before:
            flags.FLAGS[name] = before[name]
            flags.FLAGS.register_flag_by_module(homes[name], before[name])
