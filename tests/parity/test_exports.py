"""A graph with hidden ops looks, and is saved, as it does under stock queue runners."""

import contextlib
import threading
from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import text_format

from tf1compat import _config
from tf1compat._diagnostics import report
from tf1compat._tf.hidden_ops import hidden_ops, is_hidden


def rows():
    """A pipeline that needs a variable, a table and a sparse map, and has control flow."""
    scale = tf.get_variable("scale", initializer=2.0)
    Path("words.txt").write_text("a\nb\n")
    words = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    table = tf.lookup.StaticHashTable(words, -1)
    word = tf.train.string_input_producer(["a", "b"]).dequeue()
    number = tf.cast(table.lookup(word), tf.float32)
    number = tf.cond(number > 0, lambda: number * scale, lambda: number)
    sparse = tf.SparseTensor([[0]], [number], [1])
    return tf.train.shuffle_batch([number, sparse], 2, 8, 2)[0]


def read(path, message=tf.MetaGraphDef):
    return message.FromString(Path(path).read_bytes())


def read_text(path, message):
    return text_format.Parse(Path(path).read_text(), message())


def last_event(folder, field, message):
    (path,) = Path(folder).glob("events*")
    events = tf.train.summary_iterator(str(path))
    return message.FromString([getattr(e, field) for e in events if e.HasField(field)][-1])


def exports(session, saver, batch):
    """What each way of saving gives, and what a script can see of its graph."""
    graph, export = session.graph, tf.train.export_meta_graph
    found = {
        "save": read(saver.save(session, "out/model") + ".meta"),
        "clear_devices": export(clear_devices=True),
        "clear_savers": export(clear_extraneous_savers=True, saver_def=saver.saver_def),
        "export_scope": export(export_scope="shuffle_batch"),
        "strip_default_attrs": export(strip_default_attrs=True),
        "add_shapes": graph.as_graph_def(add_shapes=True),
        "graph_def": session.graph_def,
        "frozen": tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, [batch.op.name]
        ),
        "write_graph": read_text(tf.train.write_graph(graph, "out", "graph.pbtxt"), tf.GraphDef),
    }
    export("out/text.meta", as_text=True, save_debug_info=True)
    found["text"] = read_text("out/text.meta", tf.MetaGraphDef)
    with tf.summary.FileWriter("out/events", graph) as writer:
        writer.add_meta_graph(export())
    found["add_graph"] = last_event("out/events", "graph_def", tf.GraphDef)
    found["add_meta_graph"] = last_event("out/events", "meta_graph_def", tf.MetaGraphDef)
    found["later_random_op"] = tf.random_uniform([]).op.node_def
    found["later_names"] = [graph.unique_name(name) for name in ("Const", "IteratorV2", "cond")]
    found["operations"] = [op.name for op in graph.get_operations()]
    found["counts"] = graph.version, graph.num_operations(), graph.graph_def_versions
    found["collections"] = graph.get_all_collection_keys()
    tf.saved_model.simple_save(session, "out/saved", {"in": batch}, {"out": batch})
    with tf.Session(graph=tf.Graph()) as other:
        found["saved_model"] = tf.saved_model.loader.load(other, ["serve"], "out/saved")
    return found


def plain_session():
    batch, saver = rows(), tf.train.Saver()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        session.run(batch)
        found = exports(session, saver, batch)
        coordinator.request_stop()
        coordinator.join(threads)
    return found


def supervisor():
    batch = rows()
    manager = tf.train.Supervisor(logdir="out", save_model_secs=0, summary_op=None)
    with manager.managed_session() as session:
        session.run(batch)
        return {"save": read(manager.saver.save(session, "out/model") + ".meta")}


def monitored_session():
    batch, step = rows(), tf.train.get_or_create_global_step().assign_add(1)
    with tf.train.MonitoredTrainingSession(checkpoint_dir="out") as session:
        session.run([batch, step])
    return training_files()


def estimator():
    def model(features, mode):
        step = tf.train.get_global_step().assign_add(1)
        return tf.estimator.EstimatorSpec(mode, loss=tf.reduce_sum(features), train_op=step)

    tf.estimator.Estimator(model, "out", tf.estimator.RunConfig(tf_random_seed=1)).train(
        rows, steps=1
    )
    return training_files()


def training_files():
    graph_def = read_text("out/graph.pbtxt", tf.GraphDef)
    return {"save": read("out/model.ckpt-1.meta"), "graph.pbtxt": graph_def}


def comparable(value):
    """The value without the names that TensorFlow makes up afresh for each graph."""
    graph_def = getattr(value, "graph_def", value)
    for node in getattr(graph_def, "node", ()):
        if node.op == "HashTableV2":
            node.attr["shared_name"].s = b""
    return value


@pytest.mark.parametrize("script", [plain_session, supervisor, monitored_session, estimator])
def test_exports_are_those_of_stock_queues(script, tmp_path, monkeypatch):
    found = {}
    for engine in ("queues", "data"):
        (tmp_path / engine).mkdir()
        monkeypatch.chdir(tmp_path / engine)
        with _config.override(engine=engine), tf.Graph().as_default():
            tf.set_random_seed(1)
            found[engine] = script()
        assert report.pipelines()[-1].engine == engine
    differing = [
        key for key, value in found["data"].items()
        if comparable(value) != comparable(found["queues"][key])
    ]  # fmt: skip
    assert differing == []


def function_names(graph_def):
    return [function.signature.name for function in graph_def.library.function]


def test_a_hidden_function_is_exported_once_the_script_uses_it():
    graph, inner = tf.get_default_graph(), tf.function(lambda x: x + 1, autograph=False)
    outer = tf.function(lambda x: inner(x), autograph=False).get_concrete_function(1.0)
    with hidden_ops(graph).building():
        outer()
    assert function_names(graph.as_graph_def()) == []
    result = outer()
    for graph_def in graph.as_graph_def(), tf.train.export_meta_graph(clear_devices=True).graph_def:
        with tf.Graph().as_default(), tf.Session() as session:
            tf.import_graph_def(graph_def, name="")
            assert session.run(result.name) == 2


def test_building_changes_no_collection_seed_or_name():
    graph = tf.get_default_graph()
    tf.set_random_seed(1)
    with hidden_ops(graph).building():
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, tf.random_uniform([]))
        with graph.name_scope(None):
            assert is_hidden(tf.constant(1).name)
    assert graph.get_all_collection_keys() == graph.get_operations() == []
    assert (tf.constant(1).op.name, tf.get_seed(None)) == ("Const", first_seed())


def first_seed():
    with tf.Graph().as_default():
        tf.set_random_seed(1)
        tf.constant(1)
        return tf.get_seed(None)


def test_hidden_ops_take_none_of_the_scripts_scopes():
    graph, first = tf.get_default_graph(), tf.no_op()
    with tf.device("/cpu:1"), tf.control_dependencies([first]), tf.colocate_with(first):
        with hidden_ops(graph).building():
            op = tf.no_op()
        assert tf.no_op().control_inputs == [first]
    assert (op.device, op.control_inputs, dict(op.node_def.attr)) == ("", [], {})


def test_a_graph_stays_finalized_for_other_threads_while_ops_are_hidden():
    graph, built = tf.get_default_graph(), []
    graph.finalize()

    def build():
        with graph.as_default(), contextlib.suppress(RuntimeError):
            built.append(tf.no_op())

    with hidden_ops(graph).building():
        tf.no_op()
        thread = threading.Thread(target=build)
        thread.start()
        thread.join()
    assert built == []
