"""What each check sees, and what it leaves alone."""

import numpy as np
import pytest

from tests.launching import write
from tests.unit.doctor.projects import examine, found
from tf1compat._doctor.checks import modules

HEADER = "import sys, numpy as np, tensorflow as tf; print()\n"


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("tf.contrib.tensor_forest.python.tensor_forest.ForestHParams()", "blocker no-shim"),
        (
            "alias = tf.compat.v1.contrib; alias.tensorrt.create_inference_graph()",
            "blocker no-shim",
        ),
        ("from tensorflow.contrib.tensorrt import create_inference_graph", "note no-shim"),
        ("from tensorflow.train import absent", "blocker no-shim"),
        ("tf.GraphKeys.ABSENT", "blocker no-shim"),
        ("from scipy.signal import absent", "blocker no-shim"),
        ("import keras; keras.layers.Dense(output_dim=3)", "blocker keras1"),
        ("from keras.layers import *; MaxPooling2D(border_mode='same')", "blocker keras1"),
        ("from keras.layers.convolutional import Conv2D as C; C(8, 3, 3)", "note keras1"),
        ("import absent.core", "blocker not-installed"),
        ("import cPickle", "note python2"),
        ("print 'a'", "note python2"),
        ("xrange(3)", "note python2"),
        ("{}.iteritems()", "note python2"),
        ("sys.maxint", "note python2"),
        ("tf.load_op_library('roi.so')", "blocker custom-op"),
        ("assert tf.__version__.startswith('1.')", "note version-check"),
        ("tf.device('/gpu:%d' % 0)", "note gpu-only"),
        ("dict(data_format='NCHW')", "note gpu-only"),
        ("np.load('vgg.npy').item()", "note numpy-pickle"),
    ],
)
def test_a_fault_is_listed_with_its_line(line, finding):
    assert set(found(HEADER + line)) == {f"{finding} train.py:2"}


@pytest.mark.parametrize("line", ["np.zeros(1, np.uint8)", "np.array([], copy=False)"])
def test_a_habit_of_numpy_1_is_listed_unless_that_is_installed(line):
    assert found(HEADER + line) == ["note numpy1 train.py:2"] * (np.__version__ >= "2")


@pytest.mark.parametrize(
    "line",
    [
        "tf.contrib.slim.conv2d, tf.mul, tf.flags.FLAGS.steps, np.int, tf.layers.dense",
        "from scipy.misc import imread; from collections import Mapping",
        "import tensorflow.compat.v1 as v1, tf1compat.v1; v1.contrib.slim",
        "from six.moves import xrange; import six; xrange(3), six.iteritems({})",
        "try: import cPickle as pickle\nexcept ImportError: import pickle",
        "if sys.version_info[0] < 3: unicode",
        "def f(np): np.absent\nf(1)",
        "import keras.layers.core; from keras import ops; keras.utils.np_utils, ops.matmul",
        "from keras.layers import *; Embedding(9, output_dim=3), Conv2D(8, 3, 2), dict(init=1)",
        "np.mine = 1; np.mine",
        "print(tf.__version__, sys.argv[0] == 'NCHW')",
        "np.load('vgg.npy', allow_pickle=True).item()",
    ],
)
def test_what_works_is_not_listed(line, capsys):
    assert found(HEADER + line) == []
    assert "tf1compat:" not in capsys.readouterr().err


def test_names_are_followed_through_star_imports():
    files = {"train.py": "from ops import *\nnn.absent()", "ops.py": HEADER + "nn = tf.nn"}
    assert found(files) == ["blocker no-shim train.py:2"]


def test_a_custom_op_that_was_built_again_only_may_matter():
    files = {
        "train.py": HEADER + "tf.load_op_library('a.so')",
        "a.so": "libtensorflow_framework.so.2",
    }
    assert found(files) == ["note custom-op train.py:2"]


def test_the_projects_own_modules_may_be_unbuilt_or_absent():
    source = "import lib.cython_nms\nfrom lib import net_pb2\nimport lib.gone\nprint()"
    files = {"train.py": source, "lib/__init__.py": "", "lib/nms.pyx": "", "lib/net.proto": ""}
    assert [f.id for f in examine(files).findings] == ["not-built", "not-built", "no-module"]


def test_an_extension_in_c_may_be_unbuilt():
    files = {"train.py": "import nms", "nms/__init__.py": "from .fast import f", "nms/fast.cpp": ""}
    assert found(files) == ["blocker not-built nms/__init__.py:1"]


def test_a_module_that_an_installed_library_lacks_may_matter(monkeypatch, tmp_path):
    write({"site-packages/films/__init__.py": "raise SystemExit", "site-packages/films/io.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert found("import films.io\nimport films.editor") == ["note no-module train.py:2"]


def test_only_the_image_functions_do_without_scipy(monkeypatch):
    monkeypatch.setattr(modules, "is_library", lambda name: False)
    source = "from scipy.misc import imread\nimport scipy.sparse"
    assert found(source) == ["blocker not-installed train.py:2"]
