"""The shims in a new process, which has no SciPy and has already used Keras 3."""

import sys

from tests.launching import run, write

SCRIPT = """
    import importlib.machinery, importlib.util, os, sys

    class WithoutScipy(importlib.machinery.PathFinder):
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            return None if name == "scipy" else super().find_spec(name, path, target)

    def packages(*objects):
        return {x.__module__.partition(".")[0] for x in objects}

    sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = WithoutScipy
    from tf1compat import shims
    assert "tensorflow" not in sys.modules

    import tensorflow.compat.v1 as early
    from tensorflow.keras.layers import Dense
    assert packages(Dense, early.keras.Model) == {"keras"}

    shims.install()
    shims.install()
    assert "tf1compat.shims.tensorflow.contrib" not in sys.modules
    assert not {"tf_keras", "tf_slim"} & set(sys.modules) and shims.used() == []
    assert "TF_USE_LEGACY_KERAS" not in os.environ
    exec("assert find_spec('scipy') is None", vars(importlib.util) | {"__name__": "keras"})

    import tensorflow as tf
    from tensorflow.contrib import layers, rnn, slim
    assert not {"tf_keras", "tf_slim"} & set(sys.modules)

    from scipy.misc import imresize
    from tensorflow.keras.layers import Dense
    assert packages(Dense, early.keras.Model) == {"tf_keras"}
    assert packages(early.contrib.slim.conv2d) == {"tf_slim"}
    assert imresize([[0.0, 1.0]], 100).tolist() == [[0, 255]]
    tf.disable_v2_behavior()
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(["a"]))
    rows = tf.to_float(tf.train.batch([tf.ones([3, 2])], 2))
    rows = tf.contrib.slim.batch_norm(tf.layers.dense(rows, 2))
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.GRUCell(2)])
    tf.nn.dynamic_rnn(cell, tf.nn.dropout(rows, keep_prob=0.5), dtype=tf.float32)
    print(*(shim.name for shim in shims.used()))
"""


def test_the_shims_are_lazy_and_quiet_and_replace_keras_3():
    write({"train.py": SCRIPT})
    process = run("train.py", through=[sys.executable])
    assert process.returncode == 0, process.stderr
    assert "deprecated" not in process.stderr
    assert process.stdout.split() == [
        "scipy.misc.imresize",
        "tensorflow.contrib.layers",
        "tensorflow.contrib.rnn",
        "tensorflow.contrib.slim",
        "tensorflow.keras",
        "tensorflow.layers",
        "tensorflow.nn.rnn_cell",
    ]
