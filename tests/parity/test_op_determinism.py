"""Input runs under `enable_op_determinism`, which forbids clocks and random ops with no seed."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import config

from tests.parity.harness import new_path, old_path, only_pipeline
from tests.parity.pipelines import PIPELINES
from tf1compat import _config
from tf1compat._diagnostics import log, report


@pytest.fixture(autouse=True)
def _deterministic():
    config.enable_op_determinism()
    yield
    config.disable_op_determinism()


def seeded(name):
    def build():
        tf.set_random_seed(1)
        return PIPELINES[name][0]()

    return build


@pytest.mark.parametrize(
    "name",
    [
        "csv_arithmetic",
        "python_source_on_threads",
        "tables_and_variables",
        "shuffled_on_threads",
        "joined_readers",
    ],
)
def test_tf_data_gives_what_the_queues_give(name):
    comparable = PIPELINES[name][1]
    expected = old_path(seeded(name))
    with _config.override(cache=2**26):
        assert comparable(new_path(seeded(name))) == comparable(expected)


def test_the_cache_is_used():
    build = seeded("seeded_crops_of_pictures")
    expected = old_path(build)
    report.clear()
    with _config.override(cache=2**26):
        assert new_path(build) == expected
    assert "cache" in only_pipeline().passes


def test_the_profile_says_why_it_has_no_stages(capsys):
    build = seeded("seeded_crops_of_pictures")
    log.forget_warnings()
    with _config.override(profile=True):
        profiled = new_path(build)
    assert "[deterministic-profile]" in capsys.readouterr().err
    assert profiled == old_path(build)
