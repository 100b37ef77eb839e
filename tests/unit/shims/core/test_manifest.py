"""The facts about TF 1.15."""

from tf1compat.shims._core import manifest
from tf1compat.shims._core.manifest import Definition

CELL = "tensorflow.contrib.rnn.python.ops.core_rnn_cell.OutputProjectionWrapper"


def test_a_name_leads_to_its_definition():
    assert manifest.lookup("tensorflow.contrib.rnn.OutputProjectionWrapper") == Definition(
        CELL, "class", "(cell, output_size, activation=None, reuse=None)"
    )
    assert manifest.lookup("tensorflow.contrib.slim.math") == Definition("math", "foreign")
    assert manifest.lookup("tensorflow.contrib.rnn.Nonsense") is None
    assert manifest.lookup("numpy.int") is None


def test_a_function_may_hide_a_module():
    name = "tensorflow.contrib.framework.python.ops.arg_scope"
    assert manifest.is_module(name)
    assert manifest.lookup(name).kind == "def"


def test_every_path_of_an_object_leads_to_the_others():
    paths = manifest.paths(CELL)
    assert {CELL, "tensorflow.contrib.rnn.OutputProjectionWrapper"} <= set(paths)
    assert all(manifest.paths(path) == paths for path in paths)
    assert "tensorflow.stack" in manifest.paths("tensorflow.python.ops.array_ops.stack")
