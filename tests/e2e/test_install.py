"""The ways in besides the launcher, each in a process of its own."""

import json
import sys

import pytest

import tf1compat
from tests import launching

PIPELINE = """
import tensorflow as tf
from tf1compat._cli.json_report import as_json

def first_batch():
    batch = tf.train.batch([tf.train.range_input_producer(4, shuffle=False).dequeue()], 2)
    with tf.Session() as session:
        tf.train.start_queue_runners(session)
        return session.run(batch).tolist(), as_json()["pipelines"][0]["engine"]
"""


def python(*arguments):
    launching.write({"pipeline.py": PIPELINE})
    return launching.output(*arguments, through=[sys.executable])


def test_importing_the_package_imports_no_tensorflow():
    code = "import sys, tf1compat, tf1compat._pytest_plugin; print('tensorflow' in sys.modules)"
    assert python("-c", code) == "False"


def test_load_ext_in_ipython():
    launching.write(
        {"cells.ipy": "%load_ext tf1compat\nimport pipeline\nprint(pipeline.first_batch())"}
    )
    assert python(
        "-m", "IPython", "--quick", "--HistoryManager.enabled=False", "cells.ipy"
    ).endswith("([0, 1], 'data')")


def test_the_pytest_plugin_is_installed_before_conftest_runs():
    launching.write(
        {
            "pytest.ini": "[pytest]\ntf1compat = true",
            "conftest.py": "from tensorflow import placeholder",
            "test_old.py": """
                import pipeline
                def test_batch():
                    assert pipeline.first_batch() == ([0, 1], "queues")
            """,
        }
    )
    assert "1 passed" in python("-m", "pytest", "--tf1compat-engine", "queues")


def test_install_works_after_tensorflow_is_imported_and_without_a_private_hook_keeps_queues():
    """Two processes share the import of TensorFlow. The first of them has lost a private name."""
    code = """if True:
        import json, os, tf1compat
        from tensorflow.python.data.ops import map_op
        if os.fork():
            os.wait()
            tf1compat.install()
            tf1compat.install(strict=True)
        else:
            del map_op._ParallelMapDataset
            tf1compat.install()
        import pipeline
        print(json.dumps([pipeline.first_batch(), pipeline.as_json()]))
    """
    (without_hook, report), (intact, _) = map(json.loads, python("-c", code).splitlines())
    assert intact == [[0, 1], "data"]
    assert without_hook == [[0, 1], "queues"]
    assert report["pipelines"][0]["reason"]["id"] == "missing-hook"


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="'data' or 'queues'"):
        tf1compat.install(engine="fast")
