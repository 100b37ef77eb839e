"""Without a Coordinator, an error ends only the runner's thread that met it."""

import contextlib
import threading
import time

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, write_lines, write_records
from tests.parity.harness import on_queues, on_tf_data, only_pipeline
from tests.parity.pipelines import files, indices
from tf1compat._diagnostics.log import logger
from tf1compat._runtime.errors import parsers

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")

FOUR = {"num_threads": 4, "allow_smaller_final_batch": True}
BAD = (5, 6, 77)


def lines(bad=BAD, name="a", more=()):
    write_lines(name, ["x" if i in bad else i for i in range(120)])
    return tf.TextLineReader().read(files([name, *more], 1))[1]


def parsed(bad=BAD, **options):
    return tf.decode_csv(lines(bad, **options), [[0]])[0]


def in_python(bad=BAD):
    return tf.reshape(tf.py_func(lambda line: np.int32(int(line)), [lines(bad)], tf.int32), [])


def costly(bad=BAD):
    """Has no vector form, and runs in parallel."""
    number = parsed(bad)
    picture = tf.image.encode_png(tf.fill([1, 1, 1], tf.cast(number, tf.uint8)))
    return tf.reshape(tf.image.decode_png(picture), [])


def ids():
    rows = [example() if i in BAD else example(ids=[i + 1] * (i % 3), y=[i]) for i in range(120)]
    record = tf.TFRecordReader().read(files([write_records("a.rec", rows)], 1))[1]
    spec = {"ids": tf.VarLenFeature(tf.int64), "y": tf.FixedLenFeature([], tf.int64)}
    return tf.parse_single_example(record, spec)["ids"]


def joined(*branches):
    return tf.train.batch_join([[row] for row in branches], 8, allow_smaller_final_batch=True)


def merged():
    reader, names = tf.TextLineReader(), files([write_lines("a", [0, "x", *range(1, 99)])], 1)
    return joined(*(tf.decode_csv(reader.read(names)[1], [[0]])[0] for _ in range(2)))


def unlike_branches():
    reader, names = tf.TextLineReader(), files([write_lines("a", [0, "x", *range(1, 99)])], 1)
    first, second = (reader.read(names)[1] for _ in range(2))
    return joined(tf.decode_csv(first, [[0]])[0], tf.string_to_number(second, tf.int32))


SURVIVED = {
    "single rows": lambda: tf.train.batch([parsed()], 1, **FOUR),
    "vectorised": lambda: tf.train.batch([parsed() * 2 + 1], 8, capacity=64, **FOUR),
    "shuffled": lambda: tf.train.shuffle_batch([parsed()], 8, 40, 30, **FOUR),
    "parallel": lambda: tf.train.batch([costly()], 8, **FOUR),
    "py_func": lambda: tf.train.batch([in_python()], 8, **FOUR),
    "padded": lambda: tf.train.batch([ids().values], 8, dynamic_pad=True, **FOUR),
    "sparse": lambda: tf.train.batch([ids()], 8, **FOUR).values,
    "inner batch": lambda: tf.train.batch([tf.train.batch([parsed()], 9, 4)], 1),
    "join": lambda: joined(parsed([9]), 1000 + indices(2000)),
    "merged join": merged,
    "join of one input": unlike_branches,
}

FATAL = {
    "vectorised": lambda bad: tf.train.batch([parsed(bad)], 8, **FOUR),
    "parallel": lambda bad: tf.train.batch([costly(bad)], 8, **FOUR),
    "inner runner": lambda bad: tf.train.batch(
        [tf.train.batch([parsed(bad)], 1, 4)], 8, enqueue_many=True, **FOUR
    ),
}


def run(build, engine=on_tf_data):
    """The batches, and the type of the error that follows them."""
    batches = []
    with engine(), tf.Graph().as_default():
        batch = build()
        with tf.Session() as session:
            session.run(tf.local_variables_initializer())
            start = start_and_close if engine is on_queues else tf.train.start_queue_runners
            threads = start(session)
            with pytest.raises(tf.errors.OpError) as end:
                while True:
                    batches.append(session.run(batch, options=tf.RunOptions(timeout_in_ms=20000)))
        for thread in threads:
            thread.join()
    return batches, end.type


def start_and_close(session):
    """A stock runner leaves its queue open if a failing thread happens to be the last to end."""

    def supervise(runner):
        for thread in runner.create_threads(session, daemon=True, start=True):
            thread.join()
        with contextlib.suppress(tf.errors.CancelledError, RuntimeError):  # It is closed already.
            session.run(runner.close_op)

    runners = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)
    threads = [threading.Thread(target=supervise, args=[runner]) for runner in runners]
    for thread in threads:
        thread.start()
    return threads


def values(batches):
    """In any order, and without zeros, since the padding depends on the order."""
    return sorted(value for batch in batches for value in np.ravel(batch) if value)


@pytest.mark.parametrize("name", SURVIVED)
def test_the_other_threads_go_on_to_a_clean_end(name):
    (old, old_end), (new, end) = run(SURVIVED[name], on_queues), run(SURVIVED[name])
    assert end is old_end is tf.errors.OutOfRangeError
    assert values(new) == values(old)
    assert len(new) == len(old)


def test_the_search_for_a_record_does_not_keep_a_stock_thread_from_being_counted(monkeypatch):
    """Otherwise the other threads end first, and then none closes the queue."""
    counts = []

    def search(*_):
        deadline = time.monotonic() + 20  # Any thread may be the one that searches.
        while runner._runs_per_session[session] and time.monotonic() < deadline:
            time.sleep(0.01)
        counts.append(runner._runs_per_session[session])

    monkeypatch.setattr(parsers, "annotate", search)
    with on_queues(), tf.Session() as session:
        tf.train.batch([parsed()], 1, capacity=200)
        runner = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[-1]
        session.run(tf.local_variables_initializer())
        for thread in tf.train.start_queue_runners(session):
            thread.join()
    assert counts == [0]


@pytest.mark.parametrize("name", FATAL)
def test_the_error_of_the_last_thread_is_raised_after_the_rows_before_it(name):
    bad = (*BAD, 90)
    batches, end = run(lambda: FATAL[name](bad))
    assert values(batches) == [i for i in range(1, 90) if i not in bad]
    assert end is tf.errors.InvalidArgumentError


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (
            lambda: tf.train.batch([in_python((*BAD, 90))], 8, **FOUR),
            tf.errors.InvalidArgumentError,
        ),
        (lambda: joined(parsed(), parsed(name="b") + 1), tf.errors.InvalidArgumentError),
    ],
    ids=["py_func", "join"],
)
def test_an_input_that_has_no_thread_left_does_not_end_cleanly(build, error):
    assert run(build)[1] is error


@pytest.mark.parametrize(
    ("missing", "rows", "error"),
    [(1, 238, tf.errors.OutOfRangeError), (4, 119, tf.errors.NotFoundError)],
)
def test_a_missing_file_keeps_the_real_queues_and_costs_one_thread(missing, rows, error):
    def build():
        return tf.train.batch([parsed((), more=["absent"] * missing + ["a"])], 8, **FOUR)

    batches, end = run(build, contextlib.nullcontext)
    assert (len(values(batches)), end) == (rows, error)
    assert only_pipeline().reason.id == "missing-file"


def test_each_lost_thread_is_reported_and_the_first_with_its_record(monkeypatch):
    warnings = []
    monkeypatch.setattr(logger, "warning", lambda text, *values: warnings.append(text % values))
    run(SURVIVED["vectorised"])
    assert len(warnings) == len(BAD) and all("ends one thread" in text for text in warnings)
    assert "line 6" in warnings[0]
