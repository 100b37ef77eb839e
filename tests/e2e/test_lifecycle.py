"""Nothing outlives its Session, and no script hangs on its way out."""

import gc
import re
import signal
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import pytest
import tensorflow as tf

from tests import launching
from tests.parity.harness import on_tf_data, started
from tests.parity.outcomes import plain
from tests.parity.pipelines import indices


def test_a_finished_session_leaves_no_thread_graph_or_noise(capfd):
    threads = set(threading.enumerate())
    with tf.Graph().as_default() as graph:
        batch = tf.train.shuffle_batch([indices(9, epochs=None)], 2, 8, 4, num_threads=3)
        with started() as (session, _):
            session.run(batch)
    leftovers = [weakref.ref(graph), weakref.ref(session)]
    del graph, batch, session, _
    gc.collect()
    assert [ref() for ref in leftovers] == [None, None]
    assert set(threading.enumerate()) <= threads
    assert not re.search("(?i)queue|cancel|iterator|deprecated", capfd.readouterr().err)


def test_closing_the_session_ends_its_runners_and_wakes_its_consumers():
    index, errors = indices(3, epochs=None), []
    batch = tf.train.maybe_batch([index], index > 5, 2)

    def consume():
        try:
            session.run(batch)
        except (tf.errors.CancelledError, RuntimeError) as error:
            errors.append(error)

    with tf.Session() as session:
        threads = [*tf.train.start_queue_runners(session), threading.Thread(target=consume)]
        threads[-1].start()
        threads[-1].join(0.3)
    for thread in threads:
        thread.join()
    assert len(errors) == 1


def test_later_sessions_add_nothing_to_the_graph():
    batch, sizes = tf.train.batch([indices(4) + tf.Variable(1)], 2), []
    initialize = [tf.global_variables_initializer(), tf.local_variables_initializer()]
    for _ in range(3):
        with tf.Session() as session:
            session.run(initialize)
            tf.train.start_queue_runners(session)
            assert plain(session.run(batch)) == [1, 2]
        sizes.append(len(tf.get_default_graph().get_operations()))
    assert len(set(sizes)) == 1


def test_preprocessing_may_be_deeper_than_pythons_recursion_limit():
    value = indices(2)
    for _ in range(3 * sys.getrecursionlimit()):
        value = tf.negative(value)
    batch = tf.train.batch([value], 2)
    with on_tf_data(), started() as (session, _):
        assert plain(session.run(batch)) == [0, 1]


SCRIPT = """
import threading, time
import tensorflow as tf

def slow(index):
    time.sleep(0.002)
    return index

def pipeline(function):
    index = tf.train.range_input_producer(9).dequeue()
    return tf.train.batch([tf.py_func(function, [index], tf.int32)], 2, 2, 10**6, shapes=[[]])

busy, stuck = pipeline(slow), pipeline(lambda _: threading.Event().wait())
session, coordinator = tf.Session(), tf.train.Coordinator()
for runner in tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS):
    runner.create_threads(session, coordinator, start=True)
session.run(busy)
print("ready", flush=True)
"""


@pytest.mark.parametrize(
    ("ending", "code"),
    [("", 0), ("raise ValueError('in the loop')", 1), ("session.run(stuck)", -signal.SIGINT)],
    ids=["never stopped", "exception", "Ctrl-C"],
)
def test_a_script_exits_with_one_py_func_busy_and_another_blocked(ending, code):
    Path("train.py").write_text(SCRIPT + ending)
    command = [sys.executable, "-m", "tf1compat", "run", "--strict", "train.py"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            assert run.stdout.readline() == "ready\n"
            if code < 0:
                threading.Event().wait(0.3)
                run.send_signal(signal.SIGINT)
            errors = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == code, errors
    assert "deprecated" not in errors
    assert "Exception in thread" not in errors


FORKS = """
import os, signal, sys
import tensorflow as tf

def fork():
    if not (child := os.fork()):
        signal.alarm(30)
        sys.exit(7)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)

def index():
    return tf.train.range_input_producer(100).dequeue()

batches = [tf.train.batch([index() * 2], 4), tf.train.batch([index() + tf.Variable(1)], 4)]
session = tf.Session()
session.run(tf.global_variables_initializer())
tf.train.start_queue_runners(session)
session.run(batches)
fork()
session.run(batches)
session.close()
fork()
"""


def test_a_forked_child_exits():
    Path("train.py").write_text(FORKS)
    assert launching.output("--strict", "train.py", through=launching.COMMAND) == "7\n7"


CLOSES_ON_A_SLOW_TERMINAL = """
import io, sys, threading, time
import tf1compat

tf1compat.install(engine=sys.argv[1])
import tensorflow as tf

class SlowTerminal(io.RawIOBase):
    shows_traceback = threading.Event()

    def writable(self):
        return True

    def write(self, text):
        if b"Exception in thread" in bytes(text):
            self.shows_traceback.set()
            time.sleep(0.2)
        return len(text)

sys.stderr = io.TextIOWrapper(io.BufferedWriter(SlowTerminal()), line_buffering=True)
index = tf.train.range_input_producer(4).dequeue()
with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=60_000)) as session:
    tf.train.start_queue_runners(session)
    session.run(index)
print(SlowTerminal.shows_traceback.wait(60))
"""


@pytest.mark.parametrize("engine", ["data", "queues"])
def test_a_stock_runner_that_reports_its_closed_session_does_not_abort_the_exit(engine):
    command = [sys.executable, "-c", CLOSES_ON_A_SLOW_TERMINAL]
    assert launching.output(engine, through=command) == "True"
