"""`to_function`, on graphs that TensorFlow 1.15 saved and on some that are built here."""

import numpy as np
import pytest
import tensorflow as tf

import tf1compat
from tests.recorded.trained_models import FOLDER, MODELS, PICTURES, results

pytestmark = pytest.mark.tf2

v1 = tf.compat.v1
META = FOLDER / "convnet" / "model.meta"


@pytest.mark.parametrize("file", ["model.meta", "frozen.pb"])
@pytest.mark.parametrize("name", MODELS)
def test_a_batch_as_the_input_gives_the_outputs_of_tf_1_15(name, file):
    function, inputs = (
        tf1compat.to_function(FOLDER / name / file, "batch:0", "logits"),
        MODELS[name][1],
    )
    np.testing.assert_allclose(function(inputs), results(name)["logits"], atol=1e-6)
    tf.saved_model.save(function, "exported")
    exported = tf.saved_model.load("exported")
    np.testing.assert_array_equal(exported(inputs), function(inputs))


def test_the_variables_have_gradients():
    function = tf1compat.to_function(META, ["batch"], {"logits": "logits", "bias": "dense/bias"})
    with tf.GradientTape() as tape:
        outputs = function(PICTURES)
    assert outputs["bias"].shape == [5]
    assert len(function.trainable_variables) == 5
    gradients = tape.gradient(outputs["logits"], function.trainable_variables)
    assert all(np.any(gradient) for gradient in gradients)


def save(build, saver=v1.train.Saver):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        build()
        session.run(v1.global_variables_initializer())
        saver().save(session, "./model")
        tf.io.write_graph(graph, ".", "graph.pbtxt")


def test_state_is_kept_between_calls_also_inside_a_cond():
    def build():
        total = v1.get_variable("total", initializer=1.0, use_resource=False)
        x, adds = v1.placeholder(tf.float32, [], "x"), v1.placeholder(tf.bool, [], "adds")
        v1.disable_control_flow_v2()
        try:
            result = v1.cond(adds, lambda: v1.assign_add(total, x) * 1, lambda: total * 1)
        finally:
            v1.enable_control_flow_v2()
        tf.identity(result, "y")

    save(build)
    function = tf1compat.to_function("graph.pbtxt", ["x", "adds"], "y", checkpoint=".")
    assert [float(function(2, adds)) for adds in (True, False, True)] == [3, 3, 5]
    with pytest.raises(ValueError, match="not frozen"):
        tf1compat.to_function("graph.pbtxt", ["x", "adds"], "y")


def test_a_saver_with_other_keys_and_a_table():
    def build():
        initializer = tf.lookup.KeyValueTensorInitializer(["a", "b"], [1.0, 2.0])
        found = v1.lookup.StaticHashTable(initializer, 0).lookup(
            v1.placeholder(tf.string, name="x")
        )
        tf.multiply(found, v1.get_variable("new", initializer=3.0, use_resource=True), "y")

    save(build, lambda: v1.train.Saver({"old": v1.global_variables()[0]}))
    function = tf1compat.to_function("model.meta", "x", "y")
    assert function(["b", "c"]).numpy().tolist() == [6, 0]


def test_the_functions_of_a_dataset_are_left_out():
    def build():
        numbers = v1.data.Dataset.range(3).map(lambda number: number + 1)
        tf.multiply(
            v1.data.make_one_shot_iterator(numbers).get_next("x"), tf.Variable(np.int64(2)), "y"
        )

    save(build)
    assert tf1compat.to_function("model.meta", "x", "y")(4) == 8


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((META, [], "logits"), ValueError, r"batch:0 \(QueueDequeueMany\)"),
        ((META, "batch:0", "batch:1"), ValueError, r"batch:1 \(QueueDequeueMany\)"),
        ((META, "batch", "logit"), ValueError, "Similar names: 'logits'"),
        ((META, "batch", "logits:1"), ValueError, "must be tensors"),
        ((META, ["batch", "batch:0"], "logits"), ValueError, "twice"),
        ((META.with_suffix(""), "batch", "logits"), FileNotFoundError, r"Pass .*model\.meta"),
        ((META.with_suffix(".index"), "batch", "logits"), ValueError, "cannot be read"),
        ((META.parent, "batch", "logits"), ValueError, "no graph file"),
        ((META, "batch", "logits", FOLDER / "rnn"), ValueError, "conv1/weights .* is missing"),
        ((META.with_name("frozen.pb"), "batch", "logits", META), ValueError, "leave out"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        tf1compat.to_function(*arguments)


@pytest.mark.parametrize("scales", [False, True])
def test_the_batch_norm_of_the_oldest_graphs(scales):
    with tf.Graph().as_default() as graph:
        v1.placeholder(tf.float32, name="x")
        for number, name in enumerate("mvbg"):
            tf.constant([1.0 + number, 3.0], name=name)
    graph_def = v1.GraphDef(node=graph.as_graph_def().node)
    node = graph_def.node.add(name="y", op="BatchNormWithGlobalNormalization", input=[*"xmvbg"])
    node.attr["T"].type = tf.float32.as_datatype_enum
    node.attr["variance_epsilon"].f, node.attr["scale_after_normalization"].b = 0.5, scales
    tf.io.write_graph(graph_def, ".", "old.pb", as_text=False)
    with tf.Graph().as_default(), v1.Session() as session:
        tf.graph_util.import_graph_def(graph_def, name="")
        expected = session.run("y:0", {"x:0": PICTURES})
    function = tf1compat.to_function("old.pb", "x", "y")
    np.testing.assert_allclose(function(PICTURES), expected, atol=1e-5)


def test_an_input_that_makes_no_difference_is_named(capsys):
    tf1compat.to_function(META, "batch:0", "dense/bias")
    assert "do not depend on the input 'batch:0'" in capsys.readouterr().err
