"""`to_dataset`, in a plain TF2 process. The input functions spell TF1 through `tf`, unchanged."""

import builtins
import gc
import importlib
import re
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.autograph.pyct import transpiler

import tf1compat
from tests.files import example, write_lines, write_records
from tf1compat import _config

pytestmark = pytest.mark.tf2


def numbers(dataset):
    return [int(value) for batch in dataset for value in np.ravel(batch)]


def numbered_files(count=4, length=10):
    return [write_lines(f"{f}.txt", range(f * length, (f + 1) * length)) for f in range(count)]


def shuffled_numbers(names, num_epochs=1, seed=None):
    files = tf.train.string_input_producer(names, num_epochs=num_epochs, seed=seed)
    number = tf.string_to_number(tf.TextLineReader().read(files)[1], tf.int32)
    jitter = tf.random_uniform([], maxval=1, dtype=tf.int32)
    return tf.train.shuffle_batch([number + jitter], 4, 16, 8, num_threads=2, seed=seed)


def different_branches(names):
    files = tf.train.string_input_producer(names, num_epochs=1)
    lines = [tf.TextLineReader().read(files)[1] for _ in range(2)]
    branches = [[tf.string_to_number(line, tf.int32) + 0 * i] for i, line in enumerate(lines)]
    branches[0][0] = tf.abs(branches[0][0])
    return tf.train.batch_join(branches, 4)


def test_structure_shapes_and_rows_are_those_of_the_input_function():
    def input_fn(count, *, size):
        index = tf.train.range_input_producer(count, num_epochs=1, shuffle=False).dequeue()
        x, y = tf.train.batch([tf.fill([3], index), index], size)
        assert x.get_shape()[0].value == size
        return {"x": tf.to_float(x), "nothing": None}, [y, y * 2]

    dataset = tf1compat.to_dataset(input_fn, 5, size=2)

    features, labels = dataset.element_spec
    assert features["x"] == tf.TensorSpec([2, 3], tf.float32)
    assert labels == (tf.TensorSpec([2], tf.int32),) * 2
    assert [[y.numpy().tolist() for y in pair] for _, pair in dataset] == [
        [[0, 1], [0, 2]],
        [[2, 3], [4, 6]],
    ]


def test_nothing_global_changes_even_when_the_function_raises():
    def state():
        return (
            tf,
            sys.modules["tensorflow"],
            builtins.__import__,
            tf.executing_eagerly(),
            tf.compat.v1.control_flow_v2_enabled(),
            type(tf.TensorShape([1])[0]),
            hasattr(tf, "placeholder"),
            tf.keras.Model,
            tf.compat.v1.train.QueueRunner.create_threads,
        )

    before = state()
    tf1compat.to_dataset(shuffled_numbers, numbered_files())
    with pytest.raises(ZeroDivisionError):
        tf1compat.to_dataset(lambda: 1 / 0)
    assert state() == before
    assert keras.__version__.startswith("3.")


def test_each_pass_over_the_data_is_complete_and_freshly_shuffled():
    dataset = tf1compat.to_dataset(shuffled_numbers, numbered_files())
    first, second = numbers(dataset), numbers(dataset)
    assert sorted(first) == sorted(second) == list(range(40))
    assert first != second


def test_a_seeded_producer_gives_tf1s_order():
    def input_fn():
        return tf.train.string_input_producer(list("abcdef"), num_epochs=3, seed=7)

    assert b"".join(tf1compat.to_dataset(input_fn).as_numpy_iterator()) == b"dabecfceabfdeafbcd"


def test_it_trains_keras_3_and_runs_in_a_function():
    def input_fn():
        x, y = tf.train.slice_input_producer([[[1.0], [2.0]], [2.0, 4.0]], num_epochs=50)
        return tf.train.batch([x, y], 4)

    dataset = tf1compat.to_dataset(input_fn)
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.1), "mse")
    assert model.fit(dataset.repeat(), steps_per_epoch=200, verbose=0).history["loss"]
    assert model.predict(np.array([[3.0]]), verbose=0) == pytest.approx(6, abs=0.2)

    @tf.function
    def total():
        result = 0.0
        for _, y in dataset:
            result += tf.reduce_sum(y)
        return result

    assert total() == 300


@pytest.mark.parametrize("seed", [None, 3])
def test_a_restarted_job_resumes_in_mid_epoch(seed):
    names = numbered_files()
    iterator = iter(tf1compat.to_dataset(shuffled_numbers, names, 3, seed))
    for _ in range(4):
        next(iterator)
    path = tf.train.Checkpoint(input=iterator).save("checkpoint")

    resumed = iter(tf1compat.to_dataset(shuffled_numbers, names, 3, seed))
    tf.train.Checkpoint(input=resumed).restore(path).assert_consumed()

    expected = numbers(iterator)
    assert len(expected) == 120 - 16
    assert numbers(resumed) == expected


def test_sparse_tensors_are_batched_and_survive_a_checkpoint():
    ids = [[1, 2], [], [3, 4, 5], [6]]
    path = write_records("data.rec", [example(ids=row) for row in ids])

    def input_fn():
        record = tf.TFRecordReader().read(tf.train.string_input_producer([path], num_epochs=1))[1]
        features = tf.parse_single_example(record, {"ids": tf.VarLenFeature(tf.int64)})
        return tf.train.batch(features, 2)["ids"]

    iterator, resumed = (iter(tf1compat.to_dataset(input_fn)) for _ in range(2))
    assert tf.sparse.to_dense(next(iterator)).numpy().tolist() == [[1, 2], [0, 0]]
    tf.train.Checkpoint(input=resumed).restore(tf.train.Checkpoint(input=iterator).save("c"))
    assert tf.sparse.to_dense(next(resumed)).numpy().tolist() == [[3, 4, 5], [6, 0, 0]]


def test_tables_variables_and_py_funcs_outlive_the_call():
    write_lines("words.txt", ["red", "green"])
    write_lines("a.data", ["green", "blue", "red"])

    def input_fn():
        table = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1), -1
        )
        files = tf.train.string_input_producer(tf.train.match_filenames_once("*.data"), 1)
        index = table.lookup(tf.TextLineReader().read(files)[1])
        scale = tf.Variable(10, dtype=tf.int64)
        scaled = tf.cond(index >= 0, lambda: index * scale, lambda: index)
        return tf.train.batch([tf.py_func(lambda i: i + 1, [scaled], tf.int64)], 3, shapes=[[]])

    iterator = iter(tf1compat.to_dataset(input_fn))
    gc.collect()
    assert numbers(iterator) == [11, 0, 1]


def test_different_branches_split_the_files_and_refuse_a_checkpoint():
    dataset = tf1compat.to_dataset(different_branches, numbered_files())
    assert sorted(numbers(dataset)) == sorted(numbers(dataset)) == list(range(40))
    iterator = iter(dataset)
    next(iterator)
    with pytest.raises(tf.errors.FailedPreconditionError, match="stateful"):
        tf.train.Checkpoint(input=iterator).save("checkpoint")


def test_a_module_that_needs_shims_works_without_the_layer():
    path = write_records("data.rec", [example(label=[i]) for i in range(4)])
    Path("old_input.py").write_text(
        "import tensorflow as tf\n"
        "import tensorflow.contrib.slim as slim\n"
        "from scipy.misc import imread\n"
        "SPEC = {'label': tf.FixedLenFeature([], tf.int64)}\n"
        "def labels(path):\n"
        "    _, record = slim.parallel_reader.parallel_read(path, tf.TFRecordReader, 1, 2)\n"
        "    with tf.name_scope('parse', [record]):\n"
        "        label = tf.parse_single_example(tf.reshape(record, []), SPEC)['label']\n"
        "    return tf.train.batch([tf.mul(label, label)], 2)\n"
    )
    old_input = tf1compat.import_module("old_input.py")
    assert sorted(numbers(tf1compat.to_dataset(old_input.labels, path))) == [0, 1, 4, 9]


def test_a_python_fed_queue_is_refused_with_its_line_and_the_remedy():
    def input_fn():
        queue = tf.FIFOQueue(4, [tf.int32], [[]])
        queue.enqueue([tf.placeholder(tf.int32, [], "frame")])
        return tf.train.batch([queue.dequeue()], 2)

    line = input_fn.__code__.co_firstlineno + 2
    expected = rf"(?s)test_to_dataset.py:{line}: .*'frame'.*from_generator.*\[python-fed-queue\]"
    with pytest.raises(tf1compat.UnsupportedPipelineError, match=expected):
        tf1compat.to_dataset(input_fn)


@pytest.mark.parametrize(
    ("input_fn", "message"),
    [
        ("not callable", "must be a function"),
        (lambda: None, "returned none"),
        (lambda: tf.data.Dataset.range(3), "dataset already"),
    ],
)
def test_bad_input_functions_get_a_clear_error(input_fn, message):
    with pytest.raises(TypeError, match=message):
        tf1compat.to_dataset(input_fn)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs/tf2.md").read_text()
    names = {"__name__": "manual"}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), names)
    assert len(list(names["dataset"])) == 5


@pytest.mark.skipif(not tf.__version__.startswith("2.22."), reason="TensorFlow 2.22 wrote it")
@pytest.mark.parametrize("name", ["position_in_blocks", "position_in_whole_files"])
def test_a_checkpoint_of_the_first_release_still_resumes(name, monkeypatch):
    """A checkpoint follows the plan, so a pass that changes this plan needs a migration."""
    if name == "position_in_blocks":
        module = importlib.import_module("tf1compat._compiler.backends.reading")
        monkeypatch.setattr(module, "BLOCK_BYTES", 0)
    resumed = iter(tf1compat.to_dataset(shuffled_numbers, numbered_files(), 3, 3))
    path = Path(__file__).parents[1] / "recorded" / name
    tf.train.Checkpoint(input=resumed).read(str(path)).assert_consumed()
    with _config.override(position_format=1):
        whole = numbers(tf1compat.to_dataset(shuffled_numbers, numbered_files(), 3, 3))
    assert numbers(resumed) == whole[16:]


def test_an_op_without_a_vector_form_gives_each_row_the_value_that_it_gives_alone():
    def input_fn():
        number = tf.train.range_input_producer(40, 1, shuffle=False).dequeue()
        return tf.train.batch([tf.math.log1p(tf.cast(number, tf.float32))], 20)

    alone = [tf.math.log1p(float(number)).numpy() for number in range(40)]
    assert np.concatenate(list(tf1compat.to_dataset(input_fn))).tolist() == alone


def test_autograph_does_not_rewrite_the_compiler_inside_a_tf_function(monkeypatch):
    seen, stock = set(), transpiler.GenericTranspiler.transform

    def transform(self, function, context):
        seen.add(function.__module__)
        return stock(self, function, context)

    def input_fn():
        return tf.train.batch([tf.train.range_input_producer(4, 1).dequeue()], 1)

    @tf.function
    def total():
        return tf1compat.to_dataset(input_fn).reduce(0, lambda so_far, batch: so_far + batch[0])

    monkeypatch.setattr(transpiler.GenericTranspiler, "transform", transform)
    assert total() == 6
    assert __name__ in seen and not [name for name in seen if name.startswith("tf1compat._")]
