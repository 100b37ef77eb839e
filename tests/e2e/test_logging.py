"""Where the layer's lines go. Logging is global state, so most tests use a process of their own."""

import contextlib
import io
import logging
import sys

import pytest
import tensorflow as tf
from tensorflow.python.ops import gen_dataset_ops

import tf1compat
from tests import launching
from tests.files import write_bytes
from tests.parity.harness import new_path
from tests.parity.pipelines import files
from tf1compat import _cli
from tf1compat._diagnostics.log import logger, warn_once

LINE = "tf1compat: 100% sure\n"


@pytest.fixture(autouse=True)
def _restore_level():
    yield
    logger.setLevel(logging.INFO)


def stderr_after(setup):
    code = (
        "import logging, logging.config, sys; "
        "from tf1compat._diagnostics.log import logger, warn_once\n"
        f"{setup}\nwarn_once('100% sure'); warn_once('100% sure'); logger.debug('detail')"
    )
    return launching.run("-c", code, through=[sys.executable]).stderr


@pytest.mark.parametrize(
    "setup",
    [
        "logging.basicConfig(level=logging.DEBUG)",
        "logging.basicConfig(level=logging.CRITICAL, filename='log', force=True)",
        "logging.config.dictConfig({'version': 1})",
        "import absl.logging; absl.logging.use_absl_handler()",
    ],
)
def test_a_scripts_logging_setup_neither_repeats_nor_hides_a_line(setup):
    assert stderr_after(setup) == LINE


@pytest.mark.parametrize(
    "setup",
    [
        "logging.getLogger('tf1compat').setLevel(logging.ERROR)",
        "logging.getLogger('tf1compat').disabled = True",
        "logging.config.dictConfig({'version': 1, 'loggers': {'tf1compat': {'level': 'ERROR'}}})",
    ],
)
def test_lines_can_be_silenced(setup):
    assert stderr_after(setup) == ""


def test_lines_can_go_to_the_root_logger():
    setup = "logging.basicConfig(); logger.handlers.clear(); logger.propagate = True"
    assert stderr_after(setup) == "WARNING:tf1compat:100% sure\n"


def test_lines_follow_a_replaced_stderr():
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        warn_once("100% sure")
    assert stderr.getvalue() == LINE


def test_install_changes_verbosity_only_when_asked(capsys):
    for verbose in (None, True, None, False):
        tf1compat.install(verbose=verbose)
        logger.debug("%s", verbose)
    assert capsys.readouterr().err == "tf1compat: True\ntf1compat: None\n"


def test_the_verbose_option_shows_debug_lines(monkeypatch, capsys):
    launching.write({"script.py": ""})
    monkeypatch.setattr(_cli.launcher, "launch", lambda *_: logger.debug("detail"))
    _cli.main(["run", "--verbose", "script.py"])
    assert capsys.readouterr().err == "tf1compat: detail\n"


def test_a_spawned_child_inherits_the_level():
    script = """
        import logging, multiprocessing
        logger = logging.getLogger("tf1compat")
        if __name__ == "__main__":
            logger.setLevel(logging.DEBUG)
            child = multiprocessing.get_context("spawn").Process(target=logger.debug, args=["hi"])
            child.start()
            child.join()
    """
    launching.write({"script.py": script})
    assert launching.run("script.py").stderr == "tf1compat: hi\n"


def test_the_pytest_option_shows_debug_lines():
    source = "import logging\ndef test_old(): logging.getLogger('tf1compat').debug('detail')"
    launching.write({"test_old.py": source})
    process = launching.run("-m", "pytest", "-s", "--tf1compat-verbose", through=[sys.executable])
    assert "tf1compat: detail\n" in process.stderr


def test_no_stage_reads_ahead_with_the_op_that_warns_of_slow_consumers(monkeypatch):
    """PrefetchDataset logs "SEVERE STARVATION" whenever an element has waited for ten seconds."""

    def build():
        name = write_bytes("large.txt", (b"x" * 999 + b"\n") * 2000)
        line = tf.TextLineReader().read(files([name]))[1]
        first = tf.train.shuffle_batch([tf.strings.length(line), line], 10, 1000, 100)
        return tf.train.batch([first[0] * 2, first[1]], 1)

    monkeypatch.delattr(gen_dataset_ops, "prefetch_dataset")
    assert len(new_path(build)["steps"]) == 200
