"""Calls the names that old projects use most, apart from those in tf115/record.py."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib import framework, layers, metrics, rnn, slim, training
from tensorflow.contrib.tensorboard.plugins import projector
from tensorflow.examples.tutorials.mnist import input_data
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.framework import graph_util, ops, tensor_shape
from tensorflow.python.ops import array_ops, control_flow_ops
from tensorflow.python.util import nest

from tests.unit.shims.tf115 import record


def evaluate(fetches):
    with tf.train.MonitoredSession() as session:
        return record.plain(session.run(fetches))


def images():
    return tf.ones([1, 4, 4, 1])


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: slim.max_pool2d(images(), 4), [[[[1]]]]),
        (lambda: slim.avg_pool2d(images(), 4), [[[[1]]]]),
        (lambda: slim.dropout(tf.ones([2]), is_training=tf.constant(False)), [1, 1]),
        (lambda: tf.reduce_max(slim.dropout(tf.ones([99]), 0.5)), 2),
        (lambda: tf.reduce_max(tf.layers.dropout(tf.ones([99]), training=True)), 2),
        (lambda: tf.shape(slim.repeat(images(), 2, slim.conv2d, 3, 1)), [1, 4, 4, 3]),
        (lambda: slim.softmax(tf.zeros([1, 2])), [[0.5, 0.5]]),
        (lambda: slim.one_hot_encoding(tf.constant([1]), 2), [[0, 1]]),
        (lambda: slim.l2_regularizer(2.0)(tf.constant([3.0])), 9),
        (lambda: slim.variable("v", [1], initializer=tf.ones_initializer()), [1]),
        (lambda: tf.constant(slim.utils.last_dimension(images().shape)), 1),
        (lambda: slim.model_variable("v", [1], initializer=tf.ones_initializer()), [1]),
        (lambda: slim.utils.collect_named_outputs("ends", "one", tf.constant(1)), 1),
        (lambda: tf.constant(len(slim.losses.get_regularization_losses())), 0),
        (lambda: slim.create_global_step(), 0),
        (lambda: framework.get_or_create_global_step(), 0),
        (lambda: tf.shape(layers.xavier_initializer_conv2d()([2, 3])), [2, 3]),
        (lambda: tf.shape(layers.variance_scaling_initializer()([2, 3])), [2, 3]),
        (lambda: layers.optimize_loss(tf.exp(tf.Variable(0.0)) * 6, None, 0.1, "SGD"), 6),
        (lambda: metrics.streaming_mean_iou(images(), images(), 2)[1], [[0, 0], [0, 16]]),
        (lambda: tf.contrib.distributions.Normal(1.0, 2.0).variance(), 4),
        (lambda: tf.shape(tf.contrib.signal.stft(tf.ones([16]), 8, 4)), [3, 5]),
        (
            lambda: tf.shape(tf.contrib.signal.inverse_stft(tf.ones([3, 5], "complex64"), 8, 4)),
            [16],
        ),
        (lambda: tf.constant(tf.make_ndarray(tf.contrib.util.make_tensor_proto([7]))), [7]),
        (lambda: tf.shape(tf.contrib.keras.initializers.he_normal()([2, 3])), [2, 3]),
        (lambda: control_flow_ops.cond(tf.constant(False), lambda: 1, lambda: 2), 2),
        (lambda: control_flow_ops.Assert(True, [1]), None),
        (lambda: array_ops.unstack([1, 2]), [1, 2]),
        (lambda: tf.constant([isinstance(images(), ops.Tensor), nest.is_sequence([])]), [1, 1]),
        (lambda: tf.shape(tf.ones(tensor_shape.matrix(2, 3))), [2, 3]),
    ],
)
def test_an_old_name_gives_its_value(build, expected):
    assert evaluate(build()) == expected


def test_slim_finds_restores_and_freezes_variables():
    with slim.arg_scope([slim.conv2d], outputs_collections="ends"):
        output = slim.conv2d(images(), 2, 3, biases_initializer=None)
    (weights,) = slim.get_variables_to_restore(exclude=["nothing"])
    assert slim.get_model_variables() == framework.get_variables("Conv") == [weights]
    assert slim.utils.convert_collection_to_dict("ends") == {"Conv": output}
    assert slim.model_analyzer.analyze_vars([weights]) == (18, 72)

    with tf.Session() as session:
        session.run(weights.initializer)
        saved = session.run(weights)
        path = tf.train.Saver().save(session, "./model")
        session.run(weights.initializer)
        slim.assign_from_checkpoint_fn(path, [weights])(session)
        assert (session.run(weights) == saved).all()
        frozen = graph_util.convert_variables_to_constants(
            session, session.graph_def, [output.op.name]
        )
    assert (pywrap_tensorflow.NewCheckpointReader(path).get_tensor("Conv/weights") == saved).all()
    assert "VariableV2" not in {node.op for node in frozen.node}


def test_a_real_valued_column_parses_and_normalizes():
    column = layers.real_valued_column("x", 2, default_value=3.0, normalizer=lambda x: x + 1)
    features = tf.parse_example([b""], layers.create_feature_spec_for_parsing([column]))
    assert evaluate(tf.feature_column.input_layer(features, [column])) == [[4, 4]]


def test_dataset_transformations_drop_the_remainder():
    data = tf.contrib.data
    rows = tf.data.Dataset.range(5).apply(data.sloppy_interleave(tf.data.Dataset.from_tensors, 1))
    batched = rows.apply(data.batch_and_drop_remainder(2))
    padded = rows.map(tf.range).apply(data.padded_batch_and_drop_remainder(2, [None]))
    batches = tf.data.Dataset.zip((batched, padded)).make_one_shot_iterator().get_next()
    assert record.drain(batches) == [[[0, 1], [[0], [0]]], [[2, 3], [[0, 1, 0], [0, 1, 2]]]]


def test_the_projector_takes_a_summary_writer(tmp_path):
    config = projector.ProjectorConfig()
    config.embeddings.add().tensor_name = "words"
    with tf.summary.FileWriter(".") as writer:
        projector.visualize_embeddings(writer, config)
    assert "words" in (tmp_path / "projector_config.pbtxt").read_text()


def test_mnist_fetches_missing_files_and_names_a_failure(tmp_path):
    url = f"{tmp_path.as_uri()}/"
    with pytest.raises(OSError, match=r"train-images-idx3-ubyte\.gz is missing"):
        input_data.read_data_sets("copy", source_url=url)
    record.write_mnist(tmp_path)
    mnist = input_data.read_data_sets("copy", validation_size=1, source_url=url)
    assert [part.num_examples for part in mnist] == [6, 1, 2]
    assert np.shape(input_data.read_data_sets("", True).test.next_batch(2, True)[0]) == (2, 784)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: training.bucket([1], 0, [2], 2), "batch_size has 1 entries for 2 buckets"),
        (lambda: training.bucket([], 0, 2, 2), "no tensors"),
        (lambda: training.bucket([1], 0, 2, 2, keep_input=[True]), "keep_input must be a scalar"),
        (lambda: training.bucket([tf.placeholder(tf.int32, [None])], 0, 2, 2), "dynamic_pad"),
        (lambda: training.bucket_by_sequence_length(1, [1], 2, [3, 3]), "must be increasing"),
        (lambda: training.HParams(sizes=[]), "'sizes' cannot be an empty list"),
        (lambda: training.HParams(n=1).parse("n=x"), "'n' is of type int, but got 'x'"),
        (lambda: rnn.OutputProjectionWrapper(rnn.GRUCell(1), 0), "must be positive"),
        (lambda: rnn.stack_bidirectional_rnn([rnn.GRUCell(1)], [], []), "two cells"),
        (lambda: layers.embed_sequence([1], 3), "both needed"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
