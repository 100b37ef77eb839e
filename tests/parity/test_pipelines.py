"""Every pipeline of the catalogue: stock runners against tf.data, and against TensorFlow 1.15."""

import json
from pathlib import Path

import pytest
import tensorflow as tf

from tests.parity.harness import new_path, old_path, on_tf_data
from tests.parity.outcomes import drain
from tests.parity.pipelines import PIPELINES
from tf1compat import _config
from tf1compat._diagnostics import report

RECORDED = Path(__file__).parents[1] / "recorded"


@pytest.mark.parametrize("name", PIPELINES)
def test_tf_data_gives_what_the_queues_give_and_what_tf_1_15_gave(name):
    build, comparable = PIPELINES[name]
    old = old_path(build)
    assert old["steps"]
    assert comparable(new_path(build, optimize=False)) == comparable(old)
    report.clear()
    with _config.override(cache=2**26):
        assert comparable(new_path(build, optimize=True)) == comparable(old)
    if any(
        "cache" in pipeline.passes for pipeline in report.pipelines()
    ):  # Else that was the plan.
        assert comparable(new_path(build, optimize=True)) == comparable(old)
    assert comparable(old) == json.loads((RECORDED / "outcomes.json").read_text())[name]


@pytest.mark.parametrize("name", [n for n in PIPELINES if (RECORDED / f"{n}.meta").exists()])
def test_a_meta_graph_that_tf_1_15_wrote_runs_on_tf_data(name):
    build, comparable = PIPELINES[name]
    with tf.Graph().as_default():
        build()  # For its data files.
    tf.train.import_meta_graph(str(RECORDED / f"{name}.meta"))
    with on_tf_data():
        outcome = drain(tf.get_collection("fetches"))
    assert comparable(outcome) == json.loads((RECORDED / "outcomes.json").read_text())[name]
