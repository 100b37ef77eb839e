"""The expected values, tags and node names are those of TF 0.12."""

import numpy as np
import pytest
import tensorflow as tf
from tf1compat.shims._core import Alias
from tf1compat.shims.tensorflow import v0
from tf1compat.shims.tensorflow.v0 import ops, summaries

from tf1compat import shims

X = [[1.0, 2.0], [3.0, 5.0]]


def evaluate(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def tags(summary):
    return [value.tag for value in tf.Summary.FromString(evaluate(summary)).value]


@pytest.mark.parametrize(
    ("build", "node", "expected"),
    [
        (lambda: tf.mul(x=2, y=3), "Mul", 6),
        (lambda: tf.sub(2, 3), "Sub", -1),
        (lambda: tf.neg(2), "Neg", -2),
        (lambda: tf.pack([tf.constant([1]), [2]], axis=1), "pack", [[1, 2]]),
        (lambda: tf.unpack(X, axis=1)[1], "unpack", [2, 5]),
        (lambda: tf.select([True, False], t=X, e=[[0.0] * 2] * 2), "Select", [[1, 2], [0, 0]]),
        (lambda: tf.batch_matmul([X], [X], adj_y=True), "BatchMatMul", [[[5, 13], [13, 34]]]),
        (lambda: tf.concat_v2([[1], [2]], 0), "concat_v2", [1, 2]),
        (lambda: tf.split_v(X, [2, 0], split_dim=1)[0], "split_v", X),
    ],
)
def test_an_op_keeps_its_arguments_value_and_node_name(build, node, expected):
    tensor = build()
    assert (tensor.op.name, evaluate(tensor).tolist()) == (node, expected)


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: tf.inv(4.0), 0.25),
        (lambda: tf.complex_abs(3 + 4j), 5),
        (lambda: tf.listdiff([1, 2, 3], [2])[0], [1, 3]),
        (lambda: tf.batch_matrix_determinant([X]), [-1]),
        (lambda: tf.image.per_image_whitening(np.uint8([[[0], [200]]])), [[[-1], [1]]]),
        (lambda: tf.nn.deconv2d([[[[2.0]]]], [[[[3.0]]]], [1] * 4, [1] * 4), [[[[6]]]]),
        (lambda: tf.Variable(tf.zeros_initializer([2])), [0, 0]),
        (lambda: tf.ones_initializer(shape=[2], dtype=tf.int32), [1, 1]),
        (lambda: tf.get_variable("v", [1], initializer=tf.ones_initializer), [1]),
        (lambda: tf.get_variable("v", [1], initializer=tf.zeros_initializer(tf.float32)), [0]),
        (lambda: tf.TensorArray(tf.float32, 2).unpack(X).pack(), X),
    ],
)
def test_an_old_name_gives_its_old_value(build, expected):
    np.testing.assert_allclose(evaluate(build()), expected, rtol=1e-6)


def test_the_static_rnn_has_its_old_name():
    outputs, state = tf.nn.rnn(tf.nn.rnn_cell.GRUCell(3), [tf.constant(X)] * 4, dtype=tf.float32)
    outputs, state = evaluate([outputs, state])
    assert np.shape(outputs) == (4, 2, 3)
    np.testing.assert_array_equal(outputs[-1], state)


def test_the_cell_helpers_are_in_rnn_cell():
    cells = tf.nn.rnn_cell
    output = cells._linear([tf.zeros([1, 2]), tf.zeros([1, 3])], 2, True, 1.5)
    shapes = {variable.op.name: variable.shape.as_list() for variable in tf.global_variables()}
    assert shapes == {"Linear/Matrix": [5, 2], "Linear/Bias": [2]}
    assert evaluate(output).tolist() == [[1.5, 1.5]]
    assert cells.OutputProjectionWrapper(cells.GRUCell(3), 7).output_size == 7


def test_sparse_tensors_take_a_shape():
    sparse = tf.SparseTensor(indices=[[0, 1]], values=[7], shape=[1, 2])
    assert evaluate(tf.sparse_tensor_to_dense(sparse)).tolist() == [[0, 7]]
    assert evaluate(sparse).shape.tolist() == [1, 2]
    assert tf.SparseTensorValue([[0]], [7], shape=[3]).dense_shape == [3]
    with pytest.raises(TypeError, match="shape"):
        tf.SparseTensor([[0]], [7], shape=[1], dense_shape=[2])


def test_summaries_use_their_tags_as_given():
    with tf.name_scope("tower"):
        tf.scalar_summary(["loss (raw)", "rate"], [1.0, 2.0])
        tf.histogram_summary("w:0", X)
        tf.image_summary("in put", tf.zeros([5, 2, 2, 1]), max_images=2)
        tf.audio_summary("clip", tf.zeros([1, 8]), 8000)
    assert tags(tf.merge_all_summaries()) == [
        *("loss (raw)", "rate", "w:0"),
        *("in put/image/0", "in put/image/1", "clip/audio/0"),
    ]


def test_summaries_go_to_the_chosen_collections():
    both = [tf.scalar_summary("a", 1.0, ["test"]), tf.scalar_summary("b", 1.0, [])]
    assert tf.merge_all_summaries() is None
    assert tags(tf.merge_all_summaries("test")) == ["a"]
    assert tags(tf.merge_summary(both)) == ["a", "b"]


def test_the_summary_writer_writes_events(tmp_path):
    writer = tf.train.SummaryWriter("log", tf.get_default_graph())
    writer.add_summary(evaluate(tf.scalar_summary("loss", 2.0)), 7)
    writer.close()
    (path,) = tmp_path.glob("log/*")
    *_, event = tf.train.summary_iterator(str(path))
    assert (event.step, event.summary.value[0].simple_value) == (7, 2.0)


def test_a_use_is_recorded_with_its_replacement():
    tf.pack([1])
    assert shims.UsedShim("tensorflow.pack", "tf.stack") in shims.used()


def test_every_renamed_name_resolves():
    for shim in (*v0.SHIMS, *ops.SHIMS, *summaries.SHIMS):
        if isinstance(shim, Alias):
            assert callable(eval(shim.name, {"tensorflow": tf})), shim.name


def test_seq2seq_is_the_module_that_moved_to_contrib():
    assert tf.nn.seq2seq.rnn_decoder is tf.contrib.legacy_seq2seq.rnn_decoder
