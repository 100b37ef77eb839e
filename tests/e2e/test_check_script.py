"""`tf1compat check SCRIPT` finds each pipeline, runs it on both engines, and notices faults."""

import contextlib
import itertools
import time
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tf1compat import _config
from tf1compat._diagnostics.errors import StopScript
from tf1compat._migrate.check import budget, compare
from tf1compat._migrate.check.script.job import Checker
from tf1compat._runtime import deadline, hooks, queue_ops, source


def check(script, max_rows=200):
    checker = Checker(max_rows, 1e-5, lambda: contextlib.nullcontext(lambda rows, *_: rows))
    with _config.override(explain=True), checker.attached(), pytest.raises(StopScript):
        script()
    return checker.verdict()


def only(script, **options):
    (outcome,) = check(script, **options).outcomes
    return outcome


def findings(outcome, status):
    assert outcome.verdict, outcome
    return {f.aspect: f.detail for f in outcome.verdict.findings if f.status == status}


def number(count=12, epochs=1):
    return tf.train.range_input_producer(count, epochs, shuffle=False).dequeue()


def in_order():
    tf.train.batch([number() * 2], 4)
    tf.train.MonitoredSession()


def shuffled():
    tf.train.shuffle_batch([number(60)], 10, capacity=40, min_after_dequeue=30)
    tf.train.MonitoredSession()


def sharing():
    names = tf.train.range_input_producer(24, 1, shuffle=False)
    for name in "ab":
        tf.train.batch([names.dequeue()], 2, name=name)
    tf.train.MonitoredSession()


def plant(monkeypatch, change):
    """Has the engine change every chunk of rows that it pulls from tf.data."""
    pull = source.Source.pull
    monkeypatch.setattr(source.Source, "pull", lambda self: (rows := pull(self)) and change(rows))


@pytest.fixture(autouse=True)
def _few_restarts(monkeypatch):
    monkeypatch.setattr(compare, "_RESTARTS", 2)


def test_both_sides_start_from_the_state_that_the_script_has_set_up():
    def script():
        given = tf.placeholder(tf.int64, [3])
        offset, factor = tf.Variable(0), tf.Variable(1, use_resource=True)
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(given, given * 7), 0)
        iterator = tf.data.make_initializable_iterator(tf.data.Dataset.from_tensor_slices(given))
        value = tf.to_int32(table.lookup(iterator.get_next())) * factor + offset
        with tf.control_dependencies([tf.assert_greater(value, 110)]):
            value = tf.identity(value)
        tf.train.batch([value], 1)
        tf.Variable(0, name="never_initialised")
        session = tf.Session()
        session.run([iterator.initializer, table.initializer], {given: [1, 2, 3]})
        session.run([offset.assign(100), factor.assign(2)])
        tf.train.start_queue_runners(session)

    same = findings(only(script), "same")
    assert same["rows"] == "3 rows are equal, in order"
    assert "enqueues on stock queues; new ran none" in same["engines"]


def test_a_missing_initialiser_is_not_made_up_for():
    def script():
        tf.train.batch([number()], 4)
        tf.train.start_queue_runners(tf.Session())

    outcome = only(script)
    assert outcome.status == "not-checked"
    assert "uninitialized value" in str(outcome.error)


def test_each_pipeline_gets_its_own_outcome():
    def script():
        row = tf.SparseTensor([[1]], [number()], [3])
        tf.train.batch([row], tf.placeholder(tf.int32, []), name="sparse")
        tf.train.string_input_producer(["nothing"], name="unused")
        fed = tf.FIFOQueue(2, tf.int32, [[]])
        fed.enqueue(tf.placeholder(tf.int32, []))
        tf.train.batch([fed.dequeue()], 2, name="fed")
        inside = tf.train.range_input_producer(3, name="inside")
        tf.cond(tf.placeholder(tf.bool, []), inside.dequeue, lambda: 0)
        tf.train.MonitoredSession()

    verdict = check(script)
    found = {o.queue.split("/")[0]: (o.status, o.reason and o.reason.id) for o in verdict.outcomes}
    assert found == {
        "sparse": ("same", None),
        "unused": ("unused", None),
        "fed": ("real-queue", "python-fed-queue"),
        "inside": ("real-queue", "real-queue-needed"),
    }
    assert verdict.status == "real-queue"
    assert findings(verdict.outcomes[0], "same")["structure"] == "sparse int32"


def with_estimator():
    def model(features, mode):
        step = tf.train.get_global_step().assign_add(1)
        return tf.estimator.EstimatorSpec(mode, loss=tf.to_float(features[0]), train_op=step)

    tf.estimator.Estimator(model, "saved").train(lambda: tf.train.batch([number()], 4))


def with_slim():
    loss = tf.to_float(tf.train.batch([number()], 4)[0]) * tf.Variable(1.0)
    tf.summary.scalar("loss", loss)
    step = tf.contrib.slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(1))
    tf.contrib.slim.learning.train(step, "saved")


def with_supervisor():
    tf.summary.scalar("first", tf.train.batch([number()], 4)[0])
    supervisor = tf.train.Supervisor(logdir="saved", global_step=tf.Variable(0))
    with supervisor.managed_session():
        pytest.fail("the script went on")


def with_a_save_in_any_case():
    tf.train.batch([number()], 4)
    saver, session = tf.train.Saver([tf.Variable(0)]), tf.Session()
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    try:
        tf.train.start_queue_runners(session, tf.train.Coordinator())
    finally:
        saver.save(session, "saved/model")


@pytest.mark.parametrize(
    "script", [with_estimator, with_slim, with_supervisor, with_a_save_in_any_case]
)
def test_training_loops_are_checked_and_save_no_model(script):
    assert only(script).status == "same"
    assert not list(Path().glob("saved/*.index"))


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        (lambda rows: [np.where(rows[0] == 10, 11, rows[0]).astype(np.int32)], "rows"),
        (lambda rows: [rows[0][::-1]], "rows"),
        (lambda rows: [rows[0].astype(np.int64)], "structure"),
        (lambda rows: [rows[0][rows[0] != 22]], "end of input"),
    ],
    ids=["a wrong value", "another order", "another dtype", "a lost row"],
)
def test_a_fault_in_the_engine_is_a_difference(change, aspect, monkeypatch):
    plant(monkeypatch, change)
    assert aspect in findings(only(in_order), "different")


def test_a_lost_shuffle_in_the_engine_is_a_difference(monkeypatch):
    monkeypatch.setattr(
        "tf1compat._compiler.frontend.planner._shuffle", lambda queue, rows, _: rows
    )
    assert "order" in findings(only(shuffled), "different")


def test_queues_with_one_input_must_divide_its_rows(monkeypatch):
    first, second = check(sharing).outcomes
    assert findings(first, "same")["rows"] == "24 rows are equal, in order"
    assert "between them" in findings(second, "same")["sharing"]
    take = queue_ops.QueueOps.take

    def lose_rows_beside_a_rival(ops, *arguments):
        if len(ops._state._coordinators) == 3:
            take(ops, *arguments)
        return take(ops, *arguments)

    monkeypatch.setattr(queue_ops.QueueOps, "take", lose_rows_beside_a_rival)
    with tf.Graph().as_default():
        assert findings(check(sharing).outcomes[0], "different").keys() == {"sharing"}


def test_an_engine_that_quietly_uses_stock_runners_proves_nothing(monkeypatch):
    start = hooks.SessionState.start

    def start_on_stock_runners(state, *arguments):
        explains = _config.current().explain
        with _config.override(engine="data" if explains else "queues"):
            return start(state, *arguments)

    monkeypatch.setattr(hooks.SessionState, "start", start_on_stock_runners)
    assert "did not all come from tf.data" in str(only(in_order).error)


def reading(rows):
    """A script that takes its rows from an iterator, in which None ends a run."""

    def read():
        if (row := next(rows, None)) is None:
            raise StopIteration
        return np.int64(row)

    def script():
        tf.train.batch([tf.py_func(read, [], tf.int64)], 2, shapes=[[]])
        tf.train.MonitoredSession()

    return script


@pytest.mark.parametrize("rows", [range(8), [0, 1], [0, 1, None, 2, 3]])
def test_a_generator_that_is_used_up_is_not_taken_for_a_difference(rows):
    assert "keeps state" in str(only(reading(iter(rows))).error)


def test_a_reader_that_is_left_in_mid_epoch_is_not_taken_for_a_difference():
    outcome = only(reading(itertools.cycle([*range(180), None])))
    assert "keeps state" in str(outcome.error)


def test_a_difference_behind_a_py_func_is_reported(monkeypatch):
    def script():
        tf.train.batch([tf.py_func(abs, [number()], tf.int32)], 4, shapes=[[]])
        tf.train.MonitoredSession()

    plant(monkeypatch, lambda rows: [rows[0] + 1])
    assert only(script).status == "different"


def test_a_slow_pipeline_gets_fewer_rows_and_a_smaller_shuffle(monkeypatch):
    calls = itertools.count()

    def slow(value):
        next(calls)
        time.sleep(0.001)
        return value

    def script():
        row = tf.py_func(slow, [number(10, epochs=None)], tf.int32)
        tf.train.shuffle_batch([row], 8, 50_000, 49_000, shapes=[[]])
        tf.train.MonitoredSession()

    monkeypatch.setattr(budget, "_SHORT_SECONDS", 0.02)
    monkeypatch.setattr(budget, "_LONG_SECONDS", 0.02)
    outcome = only(script, max_rows=None)
    assert outcome.status == "same"
    assert "32 rows, and not 50000; --max-rows 200000" in findings(outcome, "unknown")["capacity"]
    assert next(calls) < 5000


def test_a_script_that_forgets_to_start_its_runners_is_stopped(monkeypatch):
    monkeypatch.setattr(deadline, "STALL_SECONDS", 0.01)
    assert check(lambda: tf.Session().run(number(epochs=None))) is None
