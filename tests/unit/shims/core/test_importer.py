"""Every way of spelling an import reaches the same object, and TF2 libraries keep TF2."""

import importlib
from unittest import mock

import pytest
import tensorflow as tf
import tensorflow.compat.v2 as tf2


def run_as(module_name, code):
    """The `x` that `code` leaves behind, run as part of the module `module_name`."""
    names = {"__name__": module_name}
    exec(code, names)
    return names["x"]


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


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("from tensorflow.contrib import nonsense", "1.15 did not have it either"),
        ("from tensorflow.contrib.opt import Nonsense", "1.15 did not have it either"),
        ("import tensorflow as tf; tf.contrib.opt.Nonsense", "1.15 did not have it either"),
        ("import tensorflow.python.ops.nonsense", "No module named"),
        ("import tensorflow.nonsense", "No module named 'tensorflow.nonsense'"),
        ("import tensorflow as tf; tf.nonsense", "no attribute 'nonsense'"),
    ],
)
def test_a_name_that_never_existed_fails_at_once(code, advice):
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


def test_a_script_can_replace_a_module_that_it_has_imported(monkeypatch):
    contrib = importlib.import_module("tensorflow.contrib")
    with monkeypatch.context() as patch:
        patch.setattr(tf, "contrib", tf.train)
        assert tf.contrib is tf.train
    assert tf.contrib is contrib


@pytest.mark.parametrize("folder", ["tensorflow", "keras"])
def test_a_script_gets_tf1_whatever_folder_it_is_in(folder):
    code = compile("import tensorflow as tf; x = tf.Session", f"/{folder}/train.py", "exec")
    assert run_as("__main__", code) is tf.Session
