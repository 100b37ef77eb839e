"""What one enqueue computed once is computed once, wherever its function is cut."""

import numpy as np
import pytest
import tensorflow as tf

from tf1compat._compiler.frontend.lift import lift
from tf1compat._graph import ops
from tf1compat._graph.function import Function
from tf1compat._graph.splitting import Splitter

SOURCES = {
    "ref variable": lambda: tf.Variable(2.0, use_resource=False) + 1,
    "resource variable": lambda: tf.Variable(2.0, use_resource=True),
    "listing": lambda: tf.to_float(tf.size(tf.matching_files("*"))),
    "clock": lambda: tf.to_float(tf.timestamp()),
    "random": lambda: tf.random_uniform([]),
}
READS = ops.VARIABLE_READS | {"Variable", "MatchingFiles", "Timestamp", "RandomUniform"}


@pytest.mark.parametrize("source", SOURCES)
def test_only_one_part_reads_what_may_change(source):
    row, scale = tf.placeholder(tf.float32, [3]), SOURCES[source]()
    outputs = [tf.cumsum(row * scale), row + scale, tf.identity(scale)]
    function = lift([row], (tf.TensorSpec([3]),), outputs)
    splitter = Splitter(function)
    for op in function.ops:
        parts = splitter.cut(splitter.first_part([op]))
        assert sum(bool(part.kinds & READS) for part in parts) == 1


def test_a_variable_is_read_for_each_call_of_a_py_func():
    def body(row):
        noted = tf.py_func(np.copy, [row], tf.float32)
        return [noted, row * tf.raw_ops.VariableV2(shape=[], dtype=tf.float32)]

    function = Function.trace(body, (tf.TensorSpec([]),))
    splitter = Splitter(function)
    _, tail = splitter.cut(splitter.first_part([function.outputs[0].op]))
    assert "Variable" not in tail.kinds
