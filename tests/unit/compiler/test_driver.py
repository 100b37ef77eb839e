import logging

import pytest
import tensorflow as tf

from tf1compat import _config
from tf1compat._compiler import driver, passes
from tf1compat._compiler.frontend.network import Network
from tf1compat._compiler.frontend.planner import Planner
from tf1compat._diagnostics.log import logger
from tf1compat._runtime.graph_state import GraphState


class Plans:
    """A back end that builds nothing."""

    def __init__(self, may_optimize=True):
        tf.train.batch([tf.train.range_input_producer(4).dequeue() * 2], 2)
        self.network = Network(GraphState.of(tf.get_default_graph()).runners)
        self.may_optimize = may_optimize

    def select(self, planner):
        (queue,) = self.network.outputs
        return {queue: driver.Output(planner.queue(queue), self.may_optimize)}

    def build(self, outputs):
        (output,) = outputs.values()
        return output


def copy(plan):
    return plan.with_children(plan.children)


def keep(plan):
    return plan


@pytest.fixture(autouse=True)
def _two_passes(monkeypatch):
    monkeypatch.setattr(passes, "PASSES", (copy, keep, copy))


@pytest.mark.parametrize(
    ("may_optimize", "setting", "applied"),
    [(True, True, ("copy",)), (False, True, ()), (True, False, ())],
)
def test_a_pass_counts_once_and_only_if_it_changed_the_plan(may_optimize, setting, applied):
    backend = Plans(may_optimize)
    with _config.override(optimize=setting):
        assert driver.compile(Planner(backend.network), backend).passes == applied


def test_verbose_lines_show_each_pass_and_the_plan(capsys, caplog):
    backend = Plans()
    with caplog.at_level(logging.DEBUG, logger.name):
        driver.compile(Planner(backend.network), backend)
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == [
        "tf1compat: 'batch': copy applies",
        "tf1compat: 'batch': keep does not apply",
    ]
    assert [line.split()[0] for line in lines[4:]] == ["Map", "Unbatch", "Epochs", "Count"]
