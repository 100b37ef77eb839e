"""A name works under every path that TF 1.15 had for it, with no entry of its own."""

import pkgutil

import pytest
from tf1compat.shims._core import usage

from tf1compat import shims


def imported(name):
    owner, _, child = name.rpartition(".")
    names = {"__name__": "train"}
    exec(f"from tensorflow.{owner} import {child} as x", names)
    return names["x"]


@pytest.mark.parametrize(
    ("name", "same"),
    [
        (
            "contrib.opt.python.training.moving_average_optimizer.MovingAverageOptimizer",
            "tensorflow:contrib.opt.MovingAverageOptimizer",
        ),
        (
            "contrib.layers.python.layers.encoders.embed_sequence",
            "tensorflow:contrib.layers.embed_sequence",
        ),
        ("contrib.framework.python.ops.audio_ops.decode_wav", "tensorflow:audio.decode_wav"),
        ("contrib.staging.StagingArea", "tensorflow.python.ops.data_flow_ops:StagingArea"),
        ("contrib.slim.variable_scope", "tensorflow.python.ops.variable_scope"),
        ("contrib.tensor_forest.python.tensor_forest.math", "math"),
        ("contrib.rnn.python.ops.rnn_cell.rnn_cell_impl", "tensorflow.python.ops.rnn_cell_impl"),
        ("python.training.tracking.util.CheckpointV1", "tensorflow:train.Checkpoint"),
        ("python.estimator.estimator_lib.ModeKeys", "tensorflow:estimator.ModeKeys"),
        ("python.placeholder", "tensorflow:placeholder"),
    ],
)
def test_another_path_gives_the_same_object(name, same):
    assert imported(name) is pkgutil.resolve_name(same)


def test_a_short_constant_of_contrib_has_its_value():
    assert imported("contrib.tensor_forest.client.random_forest.KEYS_NAME") == "keys"


def test_a_star_import_gives_the_names_of_tf_1_15():
    names = {"__name__": "train"}
    exec("from tensorflow.contrib.framework.python.ops.audio_ops import *", names)
    exec("from tensorflow.python.ops.math_ops import *", names)
    assert {"audio_spectrogram", "mfcc", "add_n", "compare_and_bitpack"} <= set(names)


def test_the_report_names_the_shim_or_todays_place(monkeypatch):
    monkeypatch.setattr(usage, "_names", {})
    imported("python.training.tracking.util.CheckpointV1")
    imported("contrib.opt.python.training.moving_average_optimizer.MovingAverageOptimizer")
    used = {shim.name: shim.replacement for shim in shims.used()}
    assert used.pop("tensorflow.python.training.tracking.util.CheckpointV1") == (
        "tf.compat.v1.train.Checkpoint"
    )
    assert list(used) == ["tensorflow.contrib.opt.MovingAverageOptimizer"]
