"""Every way of spelling an import reaches the same object, and TF2 libraries keep TF2."""

import importlib
import subprocess
import sys
import textwrap
from unittest import mock

import pytest
import tensorflow as tf
import tensorflow.compat.v2 as tf2
from tf1compat.shims import _tables
from tf1compat.shims._kinds import Alias, Gone, Package


def run_as(module_name, code):
    """The `x` that `code` leaves behind, run as part of the module `module_name`."""
    names = {"__name__": module_name}
    exec(code, names)
    return names["x"]


def run_process(code):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from tensorflow import Session as x", "tensorflow.compat.v1:Session"),
        ("from tensorflow import *; x = placeholder", "tensorflow.compat.v1:placeholder"),
        ("from tensorflow.train import Saver as x", "tensorflow.python.training.saver:Saver"),
        ("import tf1compat.v1 as x", "tensorflow.compat.v1:"),
        ("import tensorflow as tf; x = tf.compat.v1", "tensorflow.compat.v1:"),
        ("from tf1compat.v1 import Session as x", "tensorflow.compat.v1:Session"),
        ("import tf1compat.v1.train as x", "tensorflow.compat.v1:train"),
        ("from tf1compat.v1.contrib.slim import conv2d as x", "tf_slim:conv2d"),
        ("from tf1compat.v1.python.ops import nn_ops as x", "tensorflow.python.ops.nn_ops:"),
        ("import tensorflow.compat.v1 as tf; x = tf.contrib.slim.conv2d", "tf_slim:conv2d"),
        ("import tensorflow as tf; x = tf.python.ops.nn_ops", "tensorflow.python.ops.nn_ops:"),
        ("from tensorflow.python.ops.array_ops import stack as x", "tensorflow.compat.v1:stack"),
        ("from tensorflow.python.ops.control_flow_ops import *; x = cond", "tensorflow:cond"),
        ("from tensorflow.keras.layers import Dense as x", "tf_keras.layers:Dense"),
        ("from tensorflow.layers import dense as x", "tensorflow:layers.dense"),
        ("from tensorflow.nn.rnn_cell import GRUCell as x", "tensorflow:contrib.rnn.GRUCell"),
        ("from tensorflow.contrib.slim import *; x = conv2d", "tf_slim:conv2d"),
        ("import tensorflow.contrib.slim.nets.vgg as x", "tf_slim.nets.vgg:"),
        ("from tensorflow.contrib.slim.python.slim.nets import vgg as x", "tf_slim.nets.vgg:"),
        ("from tensorflow.contrib.slim.python.slim import queues as x", "tf_slim.queues:"),
        ("from tensorflow.contrib.layers.python.layers import utils as x", "tf_slim:utils"),
        (
            "from tensorflow.contrib.framework.python.ops import variables as x",
            "tf_slim.ops.variables:",
        ),
        (
            "from tensorflow.contrib.framework.python.ops.arg_scope import add_arg_scope\n"
            "from tensorflow.contrib.framework.python.ops import arg_scope as x",
            "tf_slim:arg_scope",
        ),
        ("from scipy.misc import *; x = imread", "scipy.misc:imread"),
    ],
)
def test_an_old_import_gives_the_one_real_object(code, expected):
    module, _, path = expected.partition(":")
    value = importlib.import_module(module)
    for name in filter(None, path.split(".")):
        value = getattr(value, name)
    assert run_as("train", code) is value


def test_every_entry_loads():
    for name, shim in _tables.by_name().items():
        if isinstance(shim, Alias | Package):
            owner, _, child = name.rpartition(".")
            code = f"from {owner} import {child} as x" if owner else f"import {child} as x"
            assert dir(run_as("train", code)), name


def test_every_name_that_is_gone_says_what_to_use():
    for name, shim in _tables.by_name().items():
        owner, _, child = name.rpartition(".")
        if isinstance(shim, Gone) and child not in vars(module := importlib.import_module(owner)):
            with pytest.raises(AttributeError) as raised:
                getattr(module, child)
            assert shim.replacement in str(raised.value)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("from tensorflow.contrib import seq2seq", "Use tf.keras.layers.RNN"),
        ("from tensorflow.contrib.seq2seq.python.ops import helper", "Use tf.keras.layers.RNN"),
        ("from tensorflow.contrib.opt import NadamOptimizer", "tf.keras.optimizers"),
        ("import tensorflow as tf; tf.contrib.learn.Estimator", "tf.keras"),
        ("import tensorflow.contrib.bayesflow", "core TensorFlow"),
        ("import tensorflow.nonsense", "No module named 'tensorflow.nonsense'"),
        ("import tensorflow as tf; tf.nonsense", "no attribute 'nonsense'"),
    ],
)
def test_a_name_without_a_shim_is_explained(code, advice):
    with pytest.raises((AttributeError, ModuleNotFoundError), match=advice):
        run_as("train", code)


@pytest.mark.parametrize("library", ["keras.src.x", "tensorboard.x", "tensorflow_transform"])
def test_a_tf2_library_gets_tf2(library):
    assert run_as(library, "import tensorflow as tf; x = tf.Variable") is tf2.Variable
    assert run_as(library, "from tensorflow.data import Dataset as x") is tf2.data.Dataset
    assert run_as(library, "import tensorflow.compat.v1 as tf; x = tf.Session") is tf.Session


@pytest.mark.parametrize("module", ["datasets.flowers", "tensorflow_utils", "__main__"])
def test_a_users_module_gets_tf1_whatever_it_is_called(module):
    assert run_as(module, "from tensorflow.data import Dataset as x") is tf.compat.v1.data.Dataset


def test_compat_v2_is_tf2():
    assert not hasattr(tf2, "Session")
    assert tf.compat.v2 is tf2


def test_a_script_can_patch_tensorflow():
    with mock.patch("tensorflow.Session") as fake, mock.patch.object(tf.layers, "dense", fake):
        assert tf.Session is tf.compat.v1.Session is tf.layers.dense is fake
    assert (tf.Session.__name__, tf.layers.dense.__name__) == ("Session", "dense")


def test_install_works_after_keras_3_has_been_used():
    done = run_process("""
        import tensorflow.compat.v1 as early
        from tensorflow.keras.layers import Dense
        from tf1compat import shims
        print(Dense.__module__, early.keras.Model.__module__)
        shims.install()
        from tensorflow.keras.layers import Dense
        print(Dense.__module__, early.keras.Model.__module__, early.contrib.slim.conv2d.__module__)
    """)
    packages = [module.partition(".")[0] for module in done.stdout.split()]
    assert packages == ["keras", "keras", "tf_keras", "tf_keras", "tf_slim"]


def test_a_fresh_process_without_scipy_is_lazy_and_quiet():
    done = run_process("""
        import importlib.machinery, importlib.util, os, sys

        class WithoutScipy(importlib.machinery.PathFinder):
            @classmethod
            def find_spec(cls, name, path=None, target=None):
                return None if name == "scipy" else super().find_spec(name, path, target)

        sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = WithoutScipy
        from tf1compat import shims
        assert "tensorflow" not in sys.modules

        shims.install()
        shims.install()
        assert not {"tf_keras", "tf_slim"} & set(sys.modules) and shims.used() == []
        assert "TF_USE_LEGACY_KERAS" not in os.environ
        exec("assert find_spec('scipy') is None", vars(importlib.util) | {"__name__": "keras"})

        import tensorflow as tf
        from scipy.misc import imresize
        from tensorflow.keras.layers import Dense
        assert Dense.__module__.startswith("tf_keras.")
        assert imresize([[0.0, 1.0]], 100).tolist() == [[0, 255]]
        tf.disable_v2_behavior()
        _, line = tf.TextLineReader().read(tf.train.string_input_producer(["a"]))
        rows = tf.to_float(tf.train.batch([tf.ones([3, 2])], 2))
        rows = tf.contrib.slim.batch_norm(tf.layers.dense(rows, 2))
        cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.GRUCell(2)])
        tf.nn.dynamic_rnn(cell, tf.nn.dropout(rows, keep_prob=0.5), dtype=tf.float32)
        print(*(shim.name for shim in shims.used()))
    """)
    assert "deprecated" not in done.stderr
    assert done.stdout.split() == [
        "scipy.misc.imresize",
        "tensorflow.contrib.slim",
        "tensorflow.keras",
        "tensorflow.layers",
        "tensorflow.nn.rnn_cell",
    ]
