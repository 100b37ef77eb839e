"""A call that waits on a queue, compiled or real, says what it waits for."""

import contextlib
import logging
import math
import queue as python_queue
import threading
import time

import pytest
import tensorflow as tf

import tf1compat
from tests.files import write_bytes
from tests.parity.harness import only_pipeline, started
from tests.parity.outcomes import until_end
from tests.parity.pipelines import indices
from tf1compat import _config
from tf1compat._diagnostics import threads
from tf1compat._diagnostics.log import logger
from tf1compat._runtime import deadline, watchdog

ENGINES = pytest.mark.parametrize("engine", ["data", "queues"])


class Lines(logging.Handler):
    def __init__(self):
        super().__init__()
        self.pending = python_queue.Queue()

    def emit(self, record):
        self.pending.put(record.getMessage())

    def next(self, id):
        while f"[{id}]" not in (line := self.pending.get(timeout=30)):
            pass
        return line


@pytest.fixture
def lines(monkeypatch):
    monkeypatch.setattr(deadline, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(logger, "handlers", [Lines()])
    return logger.handlers[0]


@contextlib.contextmanager
def waiting(session, *arguments):
    """Makes a call in another thread, and closes the Session afterwards to end it."""

    def call():
        with contextlib.suppress(tf.errors.OpError):
            session.run(*arguments)

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        session.close()
        thread.join()


def python_fed(capacity=2):
    queue, value = tf.FIFOQueue(capacity, tf.int32, [[]], name="fed"), tf.placeholder(tf.int32, [])
    return queue, queue.enqueue(value), {value: 1}


@ENGINES
@pytest.mark.parametrize("started_first", [0, 1])
def test_runners_that_have_not_been_started(engine, started_first, lines):
    batch, said = tf.train.batch([indices(4)], 2), []
    with _config.override(engine=engine), tf.Session() as session:
        session.run(tf.local_variables_initializer())
        runners = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[::-1]
        for runner in runners[:started_first]:
            runner.create_threads(session, start=True)

        def start_the_rest():
            try:
                said.append(lines.next("runners-not-started"))
            finally:
                for runner in runners[started_first:]:
                    runner.create_threads(session, start=True)

        threading.Thread(target=start_the_rest).start()
        assert until_end(session, batch) == [[0, 1], [2, 3]]
    assert "Call tf.train.start_queue_runners" in said[0]


@ENGINES
@pytest.mark.parametrize("is_batched", [True, False])
def test_an_empty_file_with_no_epoch_limit(engine, is_batched, lines):
    record = tf.TFRecordReader().read(tf.train.string_input_producer([write_bytes("a", b"")]))[1]
    fetch = tf.train.batch([record], 2) if is_batched else record
    with _config.override(engine=engine), started() as (session, stop), waiting(session, fetch):
        assert "'a' is empty" in lines.next("no-records")
        stop.request_stop()
        stop.join()


@ENGINES
def test_a_py_func_that_does_not_return(engine, lines):
    release = threading.Event()

    def load():
        return release.wait()

    batch = tf.train.batch([tf.py_func(load, [], tf.bool)], 1, shapes=[[]])
    with _config.override(engine=engine), started() as (session, stop), waiting(session, batch):
        try:
            line = lines.next("slow-input")
        finally:
            release.set()
            stop.request_stop()
            stop.join()
    assert "waiting for queue 'batch'" in line


@pytest.mark.parametrize("behind_a_runner", [True, False])
def test_a_feeder_that_enqueues_nothing(behind_a_runner, lines):
    queue, _, _ = python_fed()
    batch = tf.train.batch([queue.dequeue()], 2) if behind_a_runner else queue.dequeue_many(2)
    close = queue.close()
    with started() as (session, stop), waiting(session, batch):
        line = lines.next("feeder-stalled")
        session.run(close)
        stop.request_stop()
        stop.join()
    assert "queue 'fed'" in line and "Nothing has been enqueued yet" in line


def test_a_feeder_that_has_ended_too_soon(lines):
    queue, enqueue, feeds = python_fed()
    with tf.Session() as session:
        feeder = threading.Thread(target=session.run, args=(enqueue, feeds), name="loader")
        feeder.start()
        feeder.join()
        with waiting(session, queue.dequeue_many(2)):
            assert "'loader' did, but has ended" in lines.next("feeder-stalled")


def test_a_frozen_graph_whose_batch_is_not_fed(lines):
    with tf.Graph().as_default() as graph:
        tf.identity(tf.train.batch([indices(4)], 2), "y")
    tf.import_graph_def(tf.graph_util.extract_sub_graph(graph.as_graph_def(), ["y"]), name="")
    with tf.Session() as session, waiting(session, "y:0"):
        assert "Feed 'batch:0'" in lines.next("nothing-enqueues")


def test_a_graph_that_is_imported_without_its_runners(lines):
    with tf.Graph().as_default() as graph:
        tf.train.batch([indices(4)], 2)
    tf.import_graph_def(graph.as_graph_def(), name="")
    with tf.Session() as session, waiting(session, "batch:0"):
        line = lines.next("nothing-enqueues")
    assert "imported without its runner" in line and "test_stalls.py:" in line


def test_a_runner_that_start_queue_runners_does_not_know(lines):
    queue = tf.FIFOQueue(2, tf.int32)
    tf.train.QueueRunner(queue, [queue.enqueue(1)])
    with tf.Session() as session, waiting(session, queue.dequeue()):
        assert "add_queue_runner" in lines.next("runners-not-started")


def test_a_runner_that_has_failed_with_no_coordinator(lines, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", lambda _: None)
    batch = tf.train.batch([tf.string_to_number("x")], 2)
    with _config.override(engine="queues"), tf.Session() as session:
        tf.train.start_queue_runners(session)[0].join()
        with waiting(session, batch):
            assert lines.next("input-failed").endswith("string: x. [input-failed]")


@pytest.mark.parametrize(
    "take",
    [
        lambda queue: tf.cond(tf.placeholder_with_default(True, []), queue.dequeue, lambda: 0),
        lambda queue: tf.QueueBase.from_list(0, [queue]).dequeue(),
    ],
)
def test_a_queue_that_the_graph_chooses(take, lines, monkeypatch):
    monkeypatch.setattr(watchdog, "_IDLE_LOAD", math.inf)
    with tf.Session() as session, waiting(session, take(python_fed()[0])):
        assert "may be waiting for queue 'fed'" in lines.next("feeder-stalled")
    assert only_pipeline().reason.id == "python-fed-queue"


def test_a_shuffle_queue_that_holds_its_last_rows_back(lines):
    queue = tf.RandomShuffleQueue(9, 2, tf.int32, [[]])
    with tf.Session() as session:
        session.run(queue.enqueue_many([[1, 2, 3]]))
        with waiting(session, queue.dequeue_many(2)):
            assert "holds back min_after_dequeue=2" in lines.next("feeder-stalled")


def test_a_row_that_a_failed_step_has_taken(lines, monkeypatch):
    monkeypatch.setattr(watchdog, "_IDLE_LOAD", math.inf)
    queue, enqueue, feeds = python_fed()
    row = queue.dequeue()
    with tf.Session() as session:
        session.run(enqueue, feeds)
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(tf.assert_equal(row, 0))
        with waiting(session, row):
            assert "queue 'fed'" in lines.next("feeder-stalled")


@pytest.mark.parametrize("saved", [["a"], ["a", "b"]])
def test_a_state_that_is_not_saved(saved, lines):
    states = {"a": 0.0, "b": 0.0}
    saver = tf.contrib.training.SequenceQueueingStateSaver(1, 1, 3, "k", {"x": [1] * 3}, {}, states)
    batch = saver.next_batch
    step = [batch.save_state(name, slowly(batch.state(name))) for name in saved]
    with tf.Session() as session:
        session.run(saver.prefetch_op)
        session.run(step)
        if len(saved) < len(states):
            with waiting(session, step):
                line = lines.next("states-not-saved")
            assert "save_state" in line and "test_stalls.py:" in line
        else:
            session.run(step)
            assert lines.pending.empty()


@contextlib.contextmanager
def ended_by(lines, id, action):
    """Yields a list for the next such line, after which another thread ends the wait."""
    said = []

    def end_the_wait():
        try:
            said.append(lines.next(id))
        finally:
            action()

    thread = threading.Thread(target=end_the_wait, daemon=True)
    thread.start()
    with contextlib.suppress(tf.errors.CancelledError):
        yield said
    thread.join()


@pytest.mark.parametrize("closes", [True, False])
def test_a_feeder_that_is_blocked_at_the_stop(closes, lines):
    queue, enqueue, feeds = python_fed(capacity=1)
    close, cancel = queue.close(), queue.close(cancel_pending_enqueues=True)

    def feed():
        with contextlib.suppress(tf.errors.CancelledError):
            while True:
                session.run(enqueue, feeds)

    with tf.Session() as session:
        session.run(enqueue, feeds)
        feeder = threading.Thread(target=feed)
        feeder.start()
        time.sleep(0.3)
        assert lines.pending.empty()  # A full queue is normal while the script goes on.
        with ended_by(lines, "feeder-blocked", lambda: session.run(cancel)) as said:
            if closes:
                session.run(close)
            feeder.join()
    assert "close(cancel_pending_enqueues=True)" in said[0]


@pytest.mark.parametrize(
    ("starts", "id", "expected"),
    [(False, "runners-not-started", "queue 'batch'"), (True, "feeder-blocked", "from 'batch'")],
)
def test_a_script_that_fills_the_queue_before_a_runner_for_ever(starts, id, expected, lines):
    queue, enqueue, feeds = python_fed()
    tf.train.batch([queue.dequeue()], 2, capacity=2)
    cancel, stop = queue.close(cancel_pending_enqueues=True), tf.train.Coordinator()
    with tf.Session() as session:
        if starts:
            tf.train.start_queue_runners(session, stop)
        with ended_by(lines, id, lambda: session.run(cancel)) as said:
            while True:
                session.run(enqueue, feeds)
        stop.request_stop()
        stop.join()
    assert expected in said[0]


def test_a_feeder_is_not_blocked_while_the_script_joins_a_trainer(lines):
    queue, enqueue, feeds = python_fed(capacity=1)
    row = queue.dequeue()
    with tf.Session() as session:
        session.run(enqueue, feeds)
        trainer = threading.Thread(target=lambda: (time.sleep(0.3), session.run(row)), daemon=True)
        with waiting(session, enqueue, feeds):
            trainer.start()
            trainer.join()
    assert lines.pending.empty()


def test_a_notebooks_own_threads_are_not_the_scripts():
    done = threading.Event()
    heartbeat = type("Heartbeat", (threading.Thread,), {"__module__": "ipykernel.heartbeat"})
    both = [kind(target=lambda: done.wait()) for kind in (heartbeat, threading.Thread)]
    for thread in both:
        thread.start()
    try:
        while both[1] not in threads.places():
            time.sleep(0.01)
        assert both[0] not in threads.places()
    finally:
        done.set()


def slowly(value):
    return tf.py_func(lambda given: time.sleep(0.2) or given, [value], value.dtype)


def test_a_long_step_that_has_its_rows_or_its_room_is_not_a_wait(lines):
    queue, enqueue, feeds = python_fed(capacity=1)
    step = slowly(queue.dequeue())
    with tf.Session() as session:
        session.run([enqueue, step], feeds)
        session.run(enqueue, feeds)
        session.run([enqueue, step], feeds)
        session.run(step)
    assert lines.pending.empty()


def test_a_queue_with_no_runner_is_reported_and_strict_mode_refuses_it(capsys):
    queue, enqueue, feeds = python_fed()
    row = queue.dequeue()
    with tf.Session() as session:
        session.run(enqueue, feeds)
        with _config.override(strict=True), pytest.raises(tf1compat.UnsupportedPipelineError):
            session.run(row)
        assert session.run(row) == 1
    assert (only_pipeline().queue, only_pipeline().reason.id) == ("fed", "python-fed-queue")
    assert "tf1compat" not in capsys.readouterr().err
