"""Runs one pipeline on stock queue runners and on tf.data, and checks which of them really ran."""

import contextlib
import functools

import pytest
import tensorflow as tf
from tensorflow.python.client import session as session_module

from tests.parity.outcomes import drain
from tf1compat import _config
from tf1compat._diagnostics import report
from tf1compat._graph import ops

c_api = session_module.tf_session


@contextlib.contextmanager
def ops_run():
    """Collects the type of every op that any Session is asked to run, beneath the layer."""
    types, stock = set(), session_module.BaseSession._call_tf_sessionrun

    @functools.cache
    def note(graph, names, fed):
        def before(op):
            return [t.op for t in op.inputs if t.name not in fed] + op.control_inputs

        types.update(
            op.type for op in ops.ancestors(map(graph.get_operation_by_name, names), before)
        )

    def spy(session, options, feeds, fetches, targets, metadata):
        names = tuple(map(c_api.TF_OperationName, [*(t.oper for t in fetches), *targets]))
        fed = frozenset(f"{c_api.TF_OperationName(t.oper)}:{t.index}" for t in feeds)
        note(session.graph, names, fed)
        return stock(session, options, feeds, fetches, targets, metadata)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session_module.BaseSession, "_call_tf_sessionrun", spy)
        yield types


@contextlib.contextmanager
def on_tf_data(optimize=True):
    """Fails unless rows came from a tf.data iterator, and no queue or reader op carried any."""
    with _config.override(engine="data", strict=True, optimize=optimize), ops_run() as types:
        yield
    assert not [name for name in types if name.startswith(("QueueEnqueue", "ReaderRead"))]
    assert ops.ITERATOR_READS & types


@contextlib.contextmanager
def on_queues():
    """Fails unless stock runners enqueued rows, and no iterator ran."""
    with _config.override(engine="queues"), ops_run() as types:
        yield
    assert [name for name in types if name.startswith("QueueEnqueue")]
    assert not ops.ITERATOR_READS & types


def old_path(build, steps=None):
    with tf.Graph().as_default(), on_queues():
        return drain(build(), steps)


def new_path(build, steps=None, optimize=True):
    with tf.Graph().as_default(), on_tf_data(optimize):
        return drain(build(), steps)


@contextlib.contextmanager
def started(config=None):
    """An initialised Session with its runners at work, as (session, coordinator)."""
    with tf.Session(config=config) as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            yield session, coordinator
        finally:
            coordinator.request_stop()
            coordinator.join(threads, stop_grace_period_secs=20)


def only_pipeline():
    (pipeline,) = report.pipelines()
    return pipeline


def failure(batch, expected_type, initialize=True):
    """The message of the error that `join` raises, which the consumer's error must repeat."""
    with tf.Session() as session:
        if initialize:
            session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        with pytest.raises(tf.errors.OutOfRangeError) as symptom:
            while True:
                session.run(batch)
        assert coordinator.should_stop()
        with pytest.raises(expected_type) as cause:
            coordinator.join(threads)
    assert cause.value.message in symptom.value.message
    assert "Iterator::" not in cause.value.message
    return cause.value.message


def notes_at_end(fetches, expected_type):
    """What the layer adds to the traceback of the error that ends a loop."""
    with started() as (session, _), pytest.raises(expected_type) as raised:
        while True:
            session.run(fetches)
    return "\n".join(getattr(raised.value, "__notes__", ()))
