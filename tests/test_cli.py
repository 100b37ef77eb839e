"""`tf1compat run` and `tf1compat explain`: their options, output and exit codes."""

import io
import json
import re
import sys
from pathlib import Path

import pytest
import tensorflow as tf

from tests import launching
from tests.parity.outcomes import drain
from tests.parity.pipelines import indices
from tf1compat import _cli
from tf1compat._cli import render
from tf1compat._cli.json_report import as_json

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
TF1COMPAT = [sys.executable, "-m", "tf1compat"]


def command(*arguments):
    launching.write({"train.py": SCRIPT})
    return launching.run(*arguments, "train.py", through=TF1COMPAT)


def test_run_reports_each_pipeline_the_shims_and_the_wait():
    process = command("run", "--report", "report.json", "--profile")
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


def test_strict_fails_the_run_even_if_the_script_swallows_the_error():
    process = command("run", "--strict")
    assert process.returncode == 1
    assert "UnsupportedPipelineError" in process.stdout


def test_explain_stops_at_the_start_and_prints_only_its_result():
    process = command("explain", "--format", "json")
    assert process.returncode == 0
    compiled, stock = json.loads(process.stdout)["pipelines"]
    assert compiled["plan"]["stage"] == "Batch"
    assert stock["reason"]["id"] == "python-fed-queue"
    assert "built" in process.stderr
    assert "[0 1]" not in process.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--engine", "queues", "--strict"], "strict applies to the 'data' engine"),
        (["--engine", "queues", "--profile"], "--profile applies to the 'data' engine"),
        (["--service", "localhost"], "grpc://HOST:PORT"),
        (["--report", "no/such/folder.json"], "cannot write the report"),
        (["--report", "train.py"], "would overwrite"),
        (["--fast"], "--fast"),
    ],
)
def test_a_bad_option_gets_one_line(options, message, capsys):
    launching.write({"train.py": "raise SystemExit(7)"})
    assert _cli.main(["run", *options, "train.py"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def report_with(text):
    drain(tf.train.shuffle_batch([indices(4) * 2], 2, 8, 4))
    written = as_json()
    written["pipelines"][0]["location"] = text
    return written | {"shims": [{"name": "numpy.int", "replacement": "int"}]}


def test_the_tree_shows_stages_shapes_lines_passes_and_shims():
    render.print_tree(report_with("[bold]a\x1b[0m.py:3"), out := io.StringIO())
    tree = out.getvalue()
    assert tree.startswith("queue 'shuffle_batch' on tf.data  [bold]a?[0m.py:3\n")
    assert re.search(r"Shuffle  pool of 8  int32\[\]  \S*test_cli.py:\d+", tree)
    assert re.search(r"passes: .*vectorize", tree)
    assert "numpy.int  -> int" in tree


def test_names_stay_text_in_a_diagram():
    diagram = render.as_mermaid(report_with('a"]\nclick n0 call x() <b>`;#.py'))
    header, *lines = diagram.splitlines()
    assert header == "flowchart TD"
    node, edge = r'  n\d+\["([^"<>`\[\]]|<br/>)*"\]', r"  n\d+ --> n\d+"
    assert [line for line in lines if not re.fullmatch(f"{node}|{edge}", line)] == []
    assert "a#34;#93;#10;click" in diagram
