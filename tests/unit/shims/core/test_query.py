"""The state of a dotted name."""

import pytest
from tf1compat.shims._core import query, usage

FOREST = "tensorflow.contrib.tensor_forest"


@pytest.mark.parametrize(
    ("name", "state", "decided_by"),
    [
        ("tensorflow.train.Saver.restore", "present", None),
        ("tensorflow.flags.FLAGS.steps", "present", "tensorflow.flags.FLAGS"),
        ("tensorflow.python.tools.strip_unused_lib.strip_unused", "present", None),
        ("tensorflow.mul", "shimmed", None),
        ("tensorflow.compat.v1.contrib.slim.conv2d", "shimmed", "tensorflow.contrib.slim"),
        ("tensorflow.contrib.staging.StagingArea", "shimmed", None),
        (FOREST, "unimplemented", None),
        (
            f"{FOREST}.python.tensor_forest.ForestHParams.fill",
            "unimplemented",
            f"{FOREST}.python.tensor_forest.ForestHParams",
        ),
        ("tensorflow.contrib.slim.nonsense.x", "unknown", "tensorflow.contrib.slim.nonsense"),
        ("tensorflow.train.Saver.nonsense", "unknown", None),
    ],
)
def test_a_name_has_its_state(name, state, decided_by):
    before = usage.used(), usage.unimplemented()
    status = query.status(name)
    assert (status.state, status.name) == (state, decided_by or name)
    assert (usage.used(), usage.unimplemented()) == before


def test_a_packages_replacement_is_no_advice_for_a_name_that_it_lacks():
    assert query.status("tensorflow.contrib.opt.ShampooOptimizer").advice == ""
    assert query.status(FOREST).advice == "Use tensorflow_decision_forests instead."
