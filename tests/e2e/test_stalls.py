"""A call that waits on a queue, compiled or real, says what it waits for."""

import contextlib
import logging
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
from tf1compat._diagnostics.log import logger
from tf1compat._runtime import deadline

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


def test_a_feeder_that_is_blocked_while_the_script_joins_it(lines):
    queue, enqueue, feeds = python_fed(capacity=1)
    cancel, said = queue.close(cancel_pending_enqueues=True), []

    def feed():
        with contextlib.suppress(tf.errors.CancelledError):
            while True:
                session.run(enqueue, feeds)

    def follow_the_advice():
        try:
            said.append(lines.next("feeder-blocked"))
        finally:
            session.run(cancel)

    with tf.Session() as session:
        feeder = threading.Thread(target=feed)
        feeder.start()
        time.sleep(0.3)
        assert lines.pending.empty()  # A full queue is normal while the script goes on.
        threading.Thread(target=follow_the_advice, daemon=True).start()
        feeder.join()
    assert "close(cancel_pending_enqueues=True)" in said[0]


def test_a_long_step_that_has_its_rows_is_not_a_wait(lines):
    queue, enqueue, feeds = python_fed()
    step = tf.py_func(lambda _: time.sleep(0.3), [queue.dequeue()], [])
    with tf.Session() as session:
        session.run(enqueue, feeds)
        session.run(enqueue, feeds)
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
