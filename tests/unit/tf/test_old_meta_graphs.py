"""The files that release f88551d saved in mid-run. tests/recorded/record_release.py wrote them."""

import inspect
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import meta_graph

RECORDED = Path(__file__).parents[2] / "recorded"
BROKEN = RECORDED / "released_mid_run.meta"
stock_import = inspect.unwrap(meta_graph.import_scoped_meta_graph_with_return_elements)


def first_rows(scope=""):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        tf.train.start_queue_runners(session)
        return session.run(f"{scope}rows:0").tolist()


def test_stock_tensorflow_refuses_the_recorded_file():
    with pytest.raises(KeyError, match="tf1compat_datasets"):
        stock_import(str(BROKEN))


@pytest.mark.parametrize("name", [BROKEN.name, "released_mid_run_no_devices.meta"])
def test_importing_and_saving_again_gives_a_file_for_stock_tensorflow(name):
    saver = tf.train.import_meta_graph(str(RECORDED / name))
    assert first_rows() == [2, 4]
    upgraded = saver.export_meta_graph("new.meta")
    assert b"tf1compat" not in Path("new.meta").read_bytes()
    assert not upgraded.graph_def.library.function
    with tf.Graph().as_default():
        stock_import("new.meta")
        assert first_rows() == [2, 4]


def test_a_message_imports_into_a_scope_unchanged_and_keeps_the_scripts_iterators():
    message = tf.MetaGraphDef.FromString(BROKEN.read_bytes())
    message.collection_def["iterators"].node_list.value.append("rows:0")
    tf.train.import_meta_graph(message, import_scope="old")
    assert [tensor.name for tensor in tf.get_collection("iterators")] == ["old/rows:0"]
    assert len(message.collection_def["iterators"].node_list.value) == 2


def test_a_saved_model_loads():
    model = saved_model_pb2.SavedModel()
    model.meta_graphs.add().ParseFromString(BROKEN.read_bytes())
    model.meta_graphs[0].meta_info_def.tags.append("serve")
    Path("saved_model.pb").write_bytes(model.SerializeToString())
    with tf.Session(graph=tf.Graph()) as session:
        session.run(tf.Variable(3.0, name="scale").initializer)
        tf.train.Saver().save(session, "variables/variables", write_meta_graph=False)
    with tf.Session() as session:
        tf.saved_model.loader.load(session, ["serve"], ".")
        assert session.run("scale:0") == 3
