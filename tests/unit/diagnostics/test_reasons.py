import pytest
import tensorflow as tf

from tf1compat._diagnostics.reasons import location_of


def op_built_in(path, source):
    names = {"tf": tf}
    exec(compile(source, str(path), "exec"), names)
    return names["tensor"].op


@pytest.mark.parametrize(
    "path",
    [
        *(f"{name}/train.py" for name in ("tensorflow", "keras", "tf_slim", "tf1compat", "shims")),
        "tools/runpy.py",
    ],
)
def test_the_users_line_is_found_under_a_librarys_name(path, tmp_path):
    assert location_of(op_built_in(tmp_path / path, "\ntensor = tf.constant(1)")) == f"{path}:2"


@pytest.mark.parametrize(
    "call",
    ["tf.layers.dense(x, 1)", "tf.contrib.slim.fully_connected(x, 1)", "tf.concat(0, [x, x])"],
)
def test_the_lines_of_libraries_and_shims_are_skipped(call, tmp_path):
    op = op_built_in(tmp_path / "train.py", f"x = tf.ones([1, 1])\ntensor = {call}")
    assert location_of(op) == "train.py:2"
