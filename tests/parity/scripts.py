"""Training loops that drain a generated network, and do one more thing at some step."""

import contextlib
import dataclasses
import faulthandler
import itertools
import sys
import threading

import numpy as np
import tensorflow as tf

from tests.parity.networks import Description, description

HANG_SECONDS = 60


@description
class Script(Description):
    action: str | None = None  # "stop", "save", "reset", "close" or "size".
    step: int = 0
    built_late: bool = False  # Whether the action's ops are built after the runners start.
    on_source: bool = False  # Whether "close" and "size" act on the first queue, or on the last.


@dataclasses.dataclass
class Outcome:
    """What a script saw. Errors are given by the names of their types."""

    batches: list = dataclasses.field(default_factory=list)
    loop: set = dataclasses.field(default_factory=set)
    join: str | None = None
    promised: int = 0  # The rows taken before `size()` of the last queue, plus that size.

    @property
    def rows(self):
        """The rows without their padding, which depends on the other rows of the batch."""
        rows = itertools.chain.from_iterable(self.batches)
        return [(id, value, tuple(np.trim_zeros(vector, "b"))) for id, value, vector in rows]


def run(script, outputs):
    """Takes batches from the outputs in turn, until each has raised an error."""
    outcome, coordinator, outputs = Outcome(), tf.train.Coordinator(), list(outputs)
    if script.action == "save":
        tf.train.create_global_step()
    act = None if script.built_late else _action(script, coordinator, outcome)
    with tf.Session() as session, _closed_if_hanging(session):
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        if tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS):
            session.run(tf.tables_initializer())
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            for step in itertools.count():
                if step == script.step or (step < script.step and not outputs):
                    (act or _action(script, coordinator, outcome))(session)
                if not outputs:
                    break
                _take_batch(session, outputs, step % len(outputs), outcome)
        finally:
            coordinator.request_stop()
        try:
            coordinator.join(threads, stop_grace_period_secs=HANG_SECONDS)
        except tf.errors.OpError as error:
            outcome.join = type(error).__name__
    return outcome


def _take_batch(session, outputs, index, outcome):
    try:
        parts = [part.tolist() for part in session.run(outputs[index])]
        outcome.batches.append(list(zip(*parts, strict=True)))
    except tf.errors.OpError as error:
        outcome.loop.add(type(error).__name__)
        del outputs[index]


def _action(script, coordinator, outcome):
    """Builds the action's ops, and returns a function of the Session that runs them."""
    queue = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[0 if script.on_source else -1].queue
    if script.action == "stop":
        return lambda _: coordinator.request_stop()
    if script.action == "save":
        saver = tf.train.Saver()
        return lambda session: _import(saver.save(session, "./model") + ".meta")
    if script.action == "reset":
        return _running(tf.local_variables_initializer())
    if script.action == "close":
        # Without cancelling, a close waits for ever behind the enqueue of a full queue.
        return _running(queue.close(cancel_pending_enqueues=True))
    if script.action == "size":
        size = queue.size()

        def measure(session):
            rows = session.run(size)
            assert rows >= 0
            outcome.promised = 0 if script.on_source else len(outcome.rows) + rows

        return measure
    return lambda _: None


def _running(op):
    return lambda session: session.run(op)


def _import(path):
    with tf.Graph().as_default() as graph:
        tf.train.import_meta_graph(path)
    assert not [
        op for op in graph.get_operations() if "Dataset" in op.type or "Iterator" in op.type
    ]


@contextlib.contextmanager
def _closed_if_hanging(session):
    """Fails a script that hangs. If closing its Session does not wake it, the process ends."""
    hung = threading.Event()

    def close():
        hung.set()
        faulthandler.dump_traceback(sys.__stderr__)
        session.close()

    timer = threading.Timer(HANG_SECONDS, close)
    timer.start()
    faulthandler.dump_traceback_later(3 * HANG_SECONDS, exit=True, file=sys.__stderr__)
    try:
        yield
    finally:
        timer.cancel()
        faulthandler.cancel_dump_traceback_later()
        assert not hung.is_set(), "the script hung"
