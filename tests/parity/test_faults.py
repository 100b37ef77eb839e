"""Every row before a fault is delivered, and then the error."""

import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_lines, write_records
from tests.parity.harness import new_path, old_path, on_tf_data
from tests.parity.outcomes import drain, in_any_order, until_end
from tests.parity.pipelines import files, indices, numbers
from tf1compat._runtime import source

KEEP_LAST = {"allow_smaller_final_batch": True}


def csv_rows(good=150, name="a.csv", epochs=None):
    """Numbers from a file with a blank line after the good ones, and more numbers after that."""
    write_lines(name, [*(f"{i},1" for i in range(good)), "", *["-1,1"] * 40])
    return tf.decode_csv(tf.TextLineReader().read(files([name], epochs))[1], [[0], [0]])[0]


def features():
    rows = [example(ids=[i] * (i % 3), y=[i]) for i in range(70)]
    name = write_records("a.rec", [*rows[:45], example(), *rows[45:]])
    spec = {"ids": tf.VarLenFeature(tf.int64), "y": tf.FixedLenFeature([], tf.int64)}
    return tf.parse_single_example(tf.TFRecordReader().read(files([name]))[1], spec)


def pictures():
    names = [write_bytes(f"{i}", b"x" if i == 11 else picture(2, 2, i)) for i in range(30)]
    return tf.image.resize_images(
        tf.image.decode_jpeg(tf.WholeFileReader().read(files(names))[1], 3), [2, 2]
    )


def in_python(value):
    return tf.reshape(tf.py_func(lambda v: v, [value], value.dtype), [])


def unequal_components():
    index = indices(9, epochs=None)
    return [tf.range(2) + index, tf.range(2 + index // 6)]


IN_ORDER = {
    "one short batch": lambda: tf.train.batch([csv_rows(5)], 8, **KEEP_LAST),
    "several batches in a chunk": lambda: tf.train.batch([csv_rows()], 4, capacity=200),
    "single rows": lambda: tf.train.batch([csv_rows(40)], 1),
    "padded": lambda: tf.train.batch([features()["ids"].values], 8, dynamic_pad=True, **KEEP_LAST),
    "sparse": lambda: tf.train.batch(features(), 8, **KEEP_LAST),
    "decoded in parallel": lambda: tf.train.batch([pictures()], 4, **KEEP_LAST),
    "py_func": lambda: tf.train.batch([in_python(csv_rows(21))], 8, **KEEP_LAST),
    "missing file": lambda: tf.train.batch(
        [numbers(files([write_lines("a", range(50)), "absent", "a"]))], 8, **KEEP_LAST
    ),
    "zipped": lambda: tf.train.batch([csv_rows(21), indices(99)], 8, **KEEP_LAST),
    "enqueue_many": lambda: tf.train.batch(unequal_components(), 5, enqueue_many=True, **KEEP_LAST),
}

SHUFFLED = {
    "small pool": lambda: tf.train.shuffle_batch([csv_rows()], 8, 40, 30, **KEEP_LAST),
    "growing pool": lambda: tf.train.shuffle_batch([csv_rows(700)], 8, 400, 10, **KEEP_LAST),
    "seeded": lambda: tf.train.shuffle_batch([csv_rows(9, epochs=1)], 2, 99, 60, 1, 1, **KEEP_LAST),
    "pictures": lambda: tf.train.shuffle_batch([pictures()], 4, 300, 20, **KEEP_LAST),
    "py_func": lambda: tf.train.shuffle_batch([in_python(csv_rows(50))], 8, 30, 20, **KEEP_LAST),
}


@pytest.mark.parametrize("name", IN_ORDER)
def test_the_rows_before_a_fault_come_in_their_order(name):
    old = old_path(IN_ORDER[name])
    assert old["steps"] and old["join"]
    assert new_path(IN_ORDER[name], optimize=True) == old
    assert new_path(IN_ORDER[name], optimize=False) == old


@pytest.mark.parametrize("name", SHUFFLED)
def test_a_shuffle_queue_gives_the_rows_before_a_fault_and_no_others(name):
    def build():
        return [SHUFFLED[name]()]

    old = in_any_order(old_path(build))
    assert old["steps"]["rows"] and old["join"]
    assert in_any_order(new_path(build)) == old


def flat(outcome):
    return [row for step in outcome["steps"] for row in np.ravel(step)]


def test_an_inner_batch_passes_on_every_whole_batch():
    outcome = new_path(lambda: tf.train.batch([tf.train.batch([csv_rows(), 0], 7)[0]], 1))
    assert (flat(outcome), outcome["join"]) == (list(range(147)), "InvalidArgumentError")


@pytest.mark.parametrize("step", [tf.identity, in_python])
def test_a_join_gives_the_failing_branchs_rows_and_ends_although_the_other_is_endless(step):
    def build():
        branches = [[step(csv_rows(60))], [1000 + indices(5, epochs=None)]]
        return tf.train.batch_join(branches, 8, **KEEP_LAST)

    outcome = new_path(build)
    assert [row for row in flat(outcome) if row < 1000] == list(range(60))
    assert outcome["join"] == "InvalidArgumentError"


def test_an_error_is_reported_although_another_py_func_never_returns(monkeypatch):
    monkeypatch.setattr(source, "_DRAIN_SECONDS", 0.1)
    release = threading.Event()

    def load(index):
        if index == 0:
            release.wait(60)
        return index if index < 9 else 1 // 0

    batch = tf.train.batch([tf.py_func(load, [indices(99)], tf.int32)], 2, 2, shapes=[[]])
    with on_tf_data(), tf.Session() as session:
        session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        assert until_end(session, batch) == [[1, 2], [3, 4], [5, 6], [7, 8]]
        release.set()
        with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
            coordinator.join(threads)


@pytest.mark.parametrize("bad", range(1, 8))
def test_an_error_that_goes_to_an_unused_consumer_still_ends_the_run(bad):
    shared = tf.train.batch([csv_rows(bad)], 1)
    used, _ = (tf.train.batch([tf.as_string(shared)], 1, 3, capacity=1) for _ in range(2))
    with on_tf_data():
        assert drain(used)["join"] == "InvalidArgumentError"
