"""Input that lives in classes, takes objects, or returns more than tensors, in a TF2 process."""

import gc
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf1compat
from tests.files import example, write_records
from tf1compat._diagnostics.errors import UsageError
from tf1compat._migrate.loader import Function
from tf1compat.testing import assert_same_pipeline

pytestmark = [pytest.mark.tf2, pytest.mark.usefixtures("own_imports")]

SOURCE = """
import collections
import tensorflow as tf
slim = tf.contrib.slim
OFFSET = tf.constant(5) * 2
Result = collections.namedtuple("Result", "rows count decode")

class Rows:
    def __init__(self, count):
        self.count = count
        self.row = self.source()
    def source(self):
        index = tf.train.range_input_producer(self.count, 1, shuffle=False).dequeue()
        return tf.reshape(tf.py_func(lambda i: i, [index], tf.int32), [])
    def dequeue(self, size, offset=OFFSET):
        self.last = tf.train.batch([self.row + offset], size)
        return self.last

class Loader(Rows):
    def __init__(self, count, size=2):
        Rows.__init__(self, count)
        self.batch = self.dequeue(size)
        self._twice = self.batch * 2
        self.scaled = self.batch * tf.placeholder(tf.int32)
        del self.last
    @property
    def twice(self):
        return self._twice

class Scaler:
    def __init__(self):
        self.factor = tf.constant(3)

class Feeder:
    def __init__(self):
        self.clip = tf.placeholder(tf.float32, name="clip")
        self.queue = tf.PaddingFIFOQueue(4, [tf.float32], [[None]])
        self.put = self.queue.enqueue([self.clip])
    def dequeue(self, size):
        return self.queue.dequeue_many(size)

def with_values():
    return Result(Rows(2).dequeue(2), 7, str)

def describe(path):
    feature = tf.FixedLenFeature([], tf.int64, default_value=tf.ones([], tf.int64))
    handlers = {"n": slim.tfexample_decoder.Tensor("n")}
    decoder = slim.tfexample_decoder.TFExampleDecoder({"n": feature}, handlers)
    return slim.dataset.Dataset(path, tf.TFRecordReader, decoder, 2, {})

def load(dataset):
    provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False, num_epochs=1)
    return tf.train.batch(provider.get(["n"]), 2)
"""


@pytest.fixture
def old():
    Path("objects.py").write_text(SOURCE)
    return tf1compat.import_module("objects.py")


def listed(dataset):
    return [tf.nest.map_structure(np.ndarray.tolist, e) for e in dataset.as_numpy_iterator()]


def test_a_method_builds_on_what_its_object_built_as_often_as_asked(old):
    rows = old.Rows(4)
    row, pairs = rows.row, tf1compat.to_dataset(rows.dequeue, 2)
    assert listed(tf1compat.to_dataset(rows.dequeue, 4, tf.constant(1))) == [[1, 2, 3, 4]]
    assert assert_same_pipeline(rows.dequeue, args=[2]) == "exact"
    assert rows.row is row
    del rows, row
    gc.collect()
    assert listed(pairs) == [[10, 11], [12, 13]]


def test_objects_from_several_graphs_meet_in_one_call(old):
    with tf.Graph().as_default():
        names = tf.compat.v1.train.string_input_producer(["a", "b"], 1, shuffle=False)

    def join(rows):
        return tf.train.batch([rows.row, names.dequeue()], 2)

    assert listed(tf1compat.to_dataset(join, old.Rows(2))) == [([0, 1], [b"a", b"b"])]


def test_a_class_gives_the_attributes_that_hold_its_batch(old):
    dataset = tf1compat.to_dataset(old.Loader, 2)
    assert listed(dataset) == [{"batch": [10, 11], "twice": [20, 22]}]
    assert dataset.tf1_result.count == 2
    assert listed(tf1compat.to_dataset(old.Loader(2))) == listed(dataset)


def test_a_class_without_queues_stays_eager(old):
    assert old.Scaler().factor.numpy() == 3


def test_python_values_are_constants_and_can_be_had_as_they_are(old):
    dataset = tf1compat.to_dataset(old.with_values)
    ((rows, count, decode),) = dataset
    assert (rows.numpy().tolist(), count.numpy(), decode) == ([10, 11], 7, None)
    assert dataset.tf1_result[1:] == (7, str)


def test_a_slim_dataset_that_holds_eager_tensors_is_an_argument(old):
    described = old.describe(write_records("data.rec", [example(n=[4]), example()]))
    assert listed(tf1compat.to_dataset(old.load, described)) == [[4, 1]]


def test_the_advice_for_a_python_fed_queue_is_code_that_runs(old):
    line = SOURCE.splitlines().index("class Feeder:") + 3
    with pytest.raises(tf1compat.UnsupportedPipelineError, match=f"objects.py:{line}:") as caught:
        tf1compat.to_dataset(old.Feeder().dequeue, 2)
    names = {"tf": tf, "rows": lambda: iter([[1.0], [2.0, 3.0], [4.0]])}
    exec("\n".join(x.strip() for x in str(caught.value).splitlines() if x.startswith(" ")), names)
    assert listed(names["dataset"]) == [[[1, 0], [2, 3]]]


@pytest.mark.parametrize(
    ("name", "args", "kwargs"),
    [
        ("Rows.dequeue", [2, 2], {}),
        ("Rows.dequeue", [2], {"count": 2}),
        ("Rows(2).dequeue", [2], {}),
        ("Rows(2).dequeue(len({1: 2, 3: 4}))", [], {}),
    ],
)
def test_the_command_line_names_methods_and_calls(name, args, kwargs):
    Path("objects.py").write_text(SOURCE)
    with Function.parse(f"objects.py:{name}").loaded(is_tf1=True) as function:
        assert listed(tf1compat.to_dataset(function, *args, **kwargs)) == [[10, 11]]


@pytest.mark.parametrize(
    ("name", "argv", "message"),
    [
        ("Rows.nothing", [], "has no function 'Rows.nothing'"),
        ("Rows.dequeue", [], "missing a required argument: 'count'"),
        ("Row(2).dequeue(2)", [], "name 'Row' is not defined"),
        ("Rows(2", [], "expected FILE.py:FUNCTION"),
        ("Scaler", ["--size=2"], "no option for '--size=2'"),
    ],
)
def test_a_wrong_name_or_option_is_a_usage_error(name, argv, message):
    Path("objects.py").write_text(SOURCE)
    with (
        pytest.raises(UsageError, match=message),
        Function.parse(f"objects.py:{name}", argv).loaded(is_tf1=True) as function,
    ):
        function()
