"""`run`, `explain` and `check` on a whole script: their options, output and exit codes."""

import json
import re
from pathlib import Path

import pytest

from tests import launching

SCRIPT = """
import time
import tensorflow as tf
from scipy.misc import imread

def slow(index):
    time.sleep(0.05)
    return index

index = tf.train.range_input_producer(4, shuffle=False).dequeue()
compiled = tf.train.batch([tf.py_func(slow, [index], tf.int32)], 2, shapes=[[]], name="compiled")
fed = tf.FIFOQueue(2, [tf.int32], [[]])
fed.enqueue([tf.placeholder(tf.int32, [], "frame")])
tf.train.batch([fed.dequeue()], 2, name="stock")
print("built")
session = tf.Session()
try:
    tf.train.start_queue_runners(session)
except Exception as error:
    print(type(error).__name__)
print(session.run(compiled))
"""


@pytest.fixture(scope="module")
def command():
    with launching.warm_command() as run:

        def run_script(*arguments, script="train.py"):
            launching.write({"train.py": SCRIPT})
            return run(*arguments, script)

        yield run_script


def test_run_reports_each_pipeline_the_shims_and_the_wait(command):
    process = command("run", "--report", "report.json", "--profile", "--cache", "1M")
    assert (process.returncode, process.stdout) == (0, "built\n[0 1]\n")
    report = json.loads(Path("report.json").read_text())
    compiled, stock = report["pipelines"]
    assert report["version"] == 1
    assert (compiled["queue"], compiled["engine"], compiled["reason"]) == ("compiled", "data", None)
    assert (stock["engine"], stock["location"]) == ("queues", "train.py:13")
    assert (stock["reason"]["id"], stock["reason"]["location"]) == (
        "python-fed-queue",
        "train.py:12",
    )
    assert "scipy.misc.imread" in [shim["name"] for shim in report["shims"]]
    assert process.stderr.count("[python-fed-queue]") == 1
    assert float(re.search(r"waited (\S+) s for input", process.stderr)[1]) > 0
    assert [profile["queue"] for profile in report["profiles"]] == ["compiled"]
    assert "--cache kept nothing" in process.stderr and report["caches"] == []


def test_strict_fails_the_run_even_if_the_script_swallows_the_error(command):
    process = command("run", "--strict")
    assert process.returncode == 1
    assert "UnsupportedPipelineError" in process.stdout


def test_explain_shows_a_queue_with_no_runner_and_ends_its_feeder(command):
    source = """
        import threading, tensorflow as tf
        queue, session = tf.FIFOQueue(1, tf.int32, name="fed"), tf.Session()
        enqueue, row = queue.enqueue(1), queue.dequeue()
        threading.Thread(target=lambda: [session.run(enqueue) for _ in range(9)]).start()
        session.run(row)
    """
    launching.write({"fed.py": source})
    process = command("explain", "--format", "json", script="fed.py")
    (pipeline,) = json.loads(process.stdout)["pipelines"]
    assert (pipeline["queue"], pipeline["reason"]["id"]) == ("fed", "python-fed-queue")


def test_explain_stops_at_the_start_and_prints_only_its_result(command):
    process = command("explain", "--format", "json")
    assert process.returncode == 0
    compiled, stock = json.loads(process.stdout)["pipelines"]
    assert compiled["plan"]["stage"] == "Batch"
    assert stock["reason"]["id"] == "python-fed-queue"
    assert "built" in process.stderr
    assert "[0 1]" not in process.stderr


def test_check_gives_json_and_exit_codes_for_a_script(command):
    launching.write(
        {
            "job.py": """
                import sys, threading, tensorflow as tf
                print "building"
                threading.Thread(target=threading.Event().wait).start()  # It never ends.
                tf.train.range_input_producer(int(sys.argv[1]), 1, shuffle=False).dequeue()
                tf.FIFOQueue(1, tf.int32, name="fed").enqueue(1)
                tf.train.MonitoredSession()
            """,
            "idle.py": "import tensorflow",
        }
    )
    process = command("check", "job.py", "--python2", "--format", "json", "--", script="5")
    strict = command("check", "--python2", "--strict", "job.py", "--", script="5")
    idle = command("check", script="idle.py")
    report = json.loads(process.stdout)
    compared, fed = report["pipelines"]
    assert (process.returncode, report["version"], report["status"]) == (0, 1, "real-queue")
    assert (compared["status"], compared["comparison"]["method"]) == ("same", "exact")
    assert (fed["comparison"], fed["reason"]["id"]) == (None, "python-fed-queue")
    assert strict.returncode == 1
    assert "keeps a real queue, so nothing was compared" in strict.stdout
    assert (idle.returncode, idle.stdout) == (2, "")
    assert "started no queue runners" in idle.stderr
