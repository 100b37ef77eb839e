"""What tf.data cannot do keeps its real queue: with the same rows, and with the reason."""

import re
import threading
import zlib

import numpy as np
import pytest
import tensorflow as tf

import tf1compat
from tests.files import write_bytes, write_lines
from tests.parity.harness import only_pipeline, ops_run, started
from tests.parity.outcomes import drain, plain, until_end
from tests.parity.pipelines import files, indices, with_runner
from tf1compat import _config
from tf1compat._compiler.backends import session
from tf1compat._diagnostics import reasons, report, short_runs

STOCK = {}


def stays_stock(reason):
    """Registers a pipeline whose batches are [0, 1] and [2, 3]."""
    return lambda build: STOCK.setdefault(build.__name__, (reason, build))


def in_pairs(queue):
    return queue.dequeue_many(2)


@stays_stock("python-fed-queue")
def prefilled():
    queue = tf.FIFOQueue(9, [tf.int32], [[]])
    with tf.control_dependencies([queue.enqueue_many([[0, 1, 2, 3]])]):
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, queue.close())
    return tf.train.batch([queue.dequeue()], 2)


@stays_stock("several-runners")
def two_runners():
    queue = tf.FIFOQueue(9, [tf.int32], [[]])
    enqueue = queue.enqueue([indices(4)])
    tf.train.QueueRunner(queue, [enqueue])
    return in_pairs(with_runner(queue, enqueue))


@stays_stock("custom-runner")
def runner_subclass():
    class Runner(tf.train.QueueRunner):
        pass

    queue = tf.FIFOQueue(9, [tf.int32], [[]])
    tf.train.add_queue_runner(Runner(queue, [queue.enqueue([indices(4)])]))
    return in_pairs(queue)


@stays_stock("unsupported-queue")
def priority_queue():
    queue, index = tf.PriorityQueue(9, [tf.int32], [[]]), indices(4)
    return in_pairs(with_runner(queue, queue.enqueue([tf.to_int64(index), index])))[1]


@stays_stock("shared-queue")
def shared_by_name():
    first, second = (tf.FIFOQueue(9, [tf.int32], [[]], shared_name="q") for _ in range(2))
    with_runner(first, first.enqueue([indices(4)]))
    return in_pairs(second)


@stays_stock("unsupported-reader")
def compressed_fixed_length():
    name = write_bytes("a.z", zlib.compress(bytes(range(4))))
    record = tf.FixedLengthRecordReader(1, encoding="ZLIB").read(files([name]))[1]
    return tf.train.batch([tf.decode_raw(record, tf.uint8)[0]], 2)


@stays_stock("reader-state")
def reader_with_a_counter():
    reader = tf.TextLineReader()
    line = reader.read(files([write_lines("a", range(4))]))[1]
    reader.num_records_produced()
    return tf.train.batch([tf.string_to_number(line, tf.int32)], 2)


@stays_stock("unsupported-op")
def assignment_in_preprocessing():
    with tf.control_dependencies([indices(4)]):
        count = tf.Variable(-1).assign_add(1) + 0
    return tf.train.batch([count], 2)


@stays_stock("queue-in-control-flow")
def enqueue_that_computes_inside_a_cond():
    queue, index = tf.FIFOQueue(9, [tf.int32], [[]]), indices(5)
    enqueue = tf.cond(index > 0, lambda: queue.enqueue([index - 1]), tf.no_op)
    return in_pairs(with_runner(queue, enqueue))


@stays_stock("unlike-rivals")
def rivals_of_two_sizes():
    source = tf.train.range_input_producer(4, 1, shuffle=False)
    source.dequeue()
    return tf.train.batch([in_pairs(source)], 2, enqueue_many=True)


@stays_stock("dynamic-size")
def size_from_a_variable():
    rows = tf.train.range_input_producer(4, 1, shuffle=False).dequeue_many(tf.Variable(2))
    return tf.train.batch([rows], 2, enqueue_many=True)


@stays_stock("queue-inspected")
def inner_queue_with_a_size_op():
    source = tf.train.range_input_producer(4, 1, shuffle=False)
    source.size()
    return tf.train.batch([source.dequeue()], 2)


@stays_stock("python-before-shuffle")
def python_source_shuffled_for_a_runner():
    source = iter(np.int32([[0, 1], [2, 3]]))
    pair = tf.py_func(lambda: next(source), [], tf.int32)
    pairs = tf.train.shuffle_batch([pair], 1, capacity=1, min_after_dequeue=0, shapes=[[2]])
    return tf.train.batch([pairs[0]], 2, enqueue_many=True)


@pytest.mark.parametrize("name", STOCK)
def test_the_rows_are_right_and_one_line_says_why(name, capsys):
    reason, build = STOCK[name]
    assert drain(build()) == {"steps": [[0, 1], [2, 3]], "loop": "OutOfRangeError", "join": None}
    assert (only_pipeline().engine, only_pipeline().reason.id) == ("queues", reason)
    expected = rf"tf1compat: \S+\.py:\d+: queue '.*' stays on threads because .* \[{reason}\]\n"
    assert re.fullmatch(expected, capsys.readouterr().err)


def test_the_user_is_not_told_to_change_an_op_of_contrib():
    index = indices(64)
    drain(tf.contrib.training.stratified_sample([index], index % 2, [0.5, 0.5], 2), steps=1)
    assert only_pipeline().reason.remedy.startswith("The contrib function")


def engines_of_brief_runs(count, takes_rows=True):
    """The engine of each of several Sessions that start the same input one after another."""
    batch, engines = tf.train.batch([indices(9)], 2), []
    for _ in range(count):
        with ops_run() as types, started() as (session, _):
            if takes_rows:
                assert session.run(batch).tolist() == [0, 1]
        engines.append("queues" if any(t.startswith("QueueEnqueue") for t in types) else "data")
    return engines


def test_input_that_is_started_again_and_again_for_one_batch_stays_on_threads(monkeypatch):
    monkeypatch.setattr(short_runs, "_TOLERATED_LOSS", 0)  # However slow this machine is.
    assert engines_of_brief_runs(5) == ["data"] * 3 + ["queues"] * 2
    assert report.pipelines()[-1].reason.id == "short-lived"


@pytest.mark.parametrize("why", ["strict", "pays", "unused"])
def test_input_that_is_started_again_and_again_may_stay_on_tf_data(why, monkeypatch):
    monkeypatch.setattr(short_runs, "_TOLERATED_LOSS", 0)
    monkeypatch.setattr(short_runs, "_SECONDS_PER_ROW", 100 * (why == "pays"))
    with _config.override(strict=why == "strict"):
        assert engines_of_brief_runs(4, takes_rows=why != "unused") == ["data"] * 4


def test_input_that_fails_again_and_again_stays_on_tf_data(monkeypatch):
    monkeypatch.setattr(short_runs, "_TOLERATED_LOSS", 0)
    line = tf.TextLineReader().read(files([write_lines("a", [0, 1, "x"])]))[1]
    batch = tf.train.batch([tf.string_to_number(line, tf.int32)], 2)
    assert [drain(batch)["steps"] for _ in range(4)] == [[[0, 1]]] * 4
    assert only_pipeline().engine == "data"


@pytest.mark.parametrize("race", ["pool", "threads"])
def test_seeded_input_that_is_started_again_and_again_keeps_its_order(race, monkeypatch):
    monkeypatch.setattr(short_runs, "_TOLERATED_LOSS", 0)
    index = tf.train.range_input_producer(99, seed=1).dequeue()
    if race == "pool":
        batch = tf.train.shuffle_batch([index], 8, 20, 10, seed=2)
    else:
        batch = tf.train.batch([index], 8, num_threads=3)
    first, *later = (drain(batch, steps=1) for _ in range(4))
    assert later == [first] * 3
    assert only_pipeline().engine == "data"


def test_a_py_func_and_the_script_take_from_one_real_queue():
    queue = tf.FIFOQueue(2, [tf.int32], [[]])
    number = queue.dequeue()
    with tf.Session(
        config=tf.ConfigProto(inter_op_parallelism_threads=2, use_per_session_threads=True)
    ) as session:
        session.run(queue.enqueue_many([[1, 2]]))
        assert session.run(tf.py_func(lambda: session.run(number), [], tf.int32)) == 1
        assert session.run(number) == 2


def test_every_reason_is_tested():
    here = {reason for reason, _ in STOCK.values()}
    below = {"used-before-start", "session-timeout", "remote-session", "real-queue-needed"}
    below |= {"built-after-start", "compiler-error", "other-device", "one-thread", "short-lived"}
    assert here | below | {"missing-hook", "missing-file", "removed-reader"} == set(
        reasons.REMEDIES
    )


def test_strict_mode_raises_at_the_start():
    batch = STOCK["runner_subclass"][1]()
    error = pytest.raises(tf1compat.UnsupportedPipelineError, match=r"Runner.*strict")
    with _config.override(strict=True), error:
        drain(batch)


def test_a_python_feeder_names_its_placeholder_and_line():
    frame = tf.placeholder(tf.int32, [], "frame")
    line = test_a_python_feeder_names_its_placeholder_and_line.__code__.co_firstlineno + 1
    queue = tf.FIFOQueue(3, [tf.int32], [[]])
    enqueue, batch = queue.enqueue([frame]), tf.train.batch([queue.dequeue()], 2)
    with started() as (session, _):
        for value in (5, 6):
            session.run(enqueue, {frame: value})
        assert plain(session.run(batch)) == [5, 6]
        session.run(queue.close())
    reason = only_pipeline().reason
    assert "'frame'" in reason.cause
    assert reason.location.endswith(f"test_real_queues.py:{line}")


def test_a_session_wide_timeout_keeps_stock_runners():
    batch = tf.train.batch([indices(4)], 2)
    with started(tf.ConfigProto(operation_timeout_in_ms=20_000)) as (session, _):
        assert until_end(session, batch) == [[0, 1], [2, 3]]
    assert only_pipeline().reason.id == "session-timeout"


def test_a_session_on_a_server_keeps_stock_runners():
    batch = tf.train.batch([indices(4)], 2)
    with tf.Session(tf.train.Server.create_local_server().target) as session:
        session.run(tf.local_variables_initializer())
        threads = tf.train.start_queue_runners(session)
        assert until_end(session, batch) == [[0, 1], [2, 3]]
        for thread in threads:
            thread.join()
    assert only_pipeline().reason.id == "remote-session"


def test_sparse_rows_on_a_second_cpu_device_keep_stock_runners():
    index = indices(4)
    with tf.device("/cpu:1"):
        words = tf.train.batch([tf.string_split([tf.as_string(index)])], 4)
    with started(tf.ConfigProto(device_count={"CPU": 2})) as (session, _):
        assert plain(session.run(words.values)) == list("0123")
    assert only_pipeline().reason.id == "other-device"


def test_a_py_func_in_a_session_with_one_thread_keeps_stock_runners():
    batch = tf.train.batch([tf.py_func(abs, [indices(4)], tf.int32)], 2, shapes=[[]])
    with started(tf.ConfigProto(inter_op_parallelism_threads=1)) as (session, _):
        assert until_end(session, batch) == [[0, 1], [2, 3]]
    assert only_pipeline().reason.id == "one-thread"


def test_a_fault_in_the_compiler_is_not_blamed_on_the_script(monkeypatch):
    monkeypatch.setattr(session, "Program", lambda *_: 1 / 0)
    assert drain(tf.train.batch([indices(4)], 2))["steps"] == [[0, 1], [2, 3]]
    assert only_pipeline().reason.id == "compiler-error"


def test_a_runner_built_after_the_start_goes_on_where_the_script_left_off():
    queue = tf.train.range_input_producer(6, 1, shuffle=False)
    with started() as (session, coordinator):
        assert plain(session.run(in_pairs(queue))) == [0, 1]
        batch = tf.train.batch([queue.dequeue()], 2)
        tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[-1].create_threads(
            session, coordinator, start=True
        )
        assert until_end(session, batch) == [[2, 3], [4, 5]]
    assert report.pipelines()[-1].reason.id == "used-before-start"


def test_a_late_runner_on_an_inner_queue_says_that_it_reads_a_copy(capsys):
    index = indices(200)
    tf.train.batch([index], 2)
    with started() as (session, coordinator):
        late = tf.train.batch([index], 2)
        runner = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)[-1]
        runner.create_threads(session, coordinator, start=True)
        assert plain(session.run(late)) == [0, 1]
    assert re.search(r"reads a copy .* \[built-after-start\]", capsys.readouterr().err)


def through_size(session, queue):
    session.run(queue.size())
    return []


def through_cond(session, queue):
    return [session.run(tf.cond(tf.constant(True), queue.dequeue, lambda: -1))]


def through_a_control_edge(session, queue):
    row = queue.dequeue()
    with tf.control_dependencies([row]):
        return [session.run(row + 0)]


def through_partial_run(session, queue):
    row = queue.dequeue()
    return [session.partial_run(session.partial_run_setup([row]), row)]


def through_a_keras_function(session, queue):
    with session.as_default():
        return tf.keras.backend.function([], [queue.dequeue()])([])


@pytest.mark.parametrize("count", [10, 300])
@pytest.mark.parametrize(
    "use",
    [
        through_size,
        through_cond,
        through_a_control_edge,
        through_partial_run,
        through_a_keras_function,
    ],
)
def test_a_hand_over_in_mid_run_loses_and_repeats_no_row(use, count):
    queue = tf.train.range_input_producer(count, 1, shuffle=False)
    row = queue.dequeue()
    with started() as (session, _):
        seen = [session.run(row) for _ in range(3)] + use(session, queue) + until_end(session, row)
    assert seen == list(range(count))
    assert (only_pipeline().engine, only_pipeline().reason.id) == ("pump", "real-queue-needed")


@pytest.mark.parametrize("kind", [tf.FIFOQueue, lambda n, *a: tf.RandomShuffleQueue(n, 5, *a)])
@pytest.mark.parametrize("use", [through_size, through_cond])
def test_rows_beyond_the_capacity_outlast_a_hand_over_after_the_end(use, kind):
    queue = kind(8, [tf.int32], [[]])
    batch = with_runner(queue, queue.enqueue(indices(50))).dequeue_many(30)
    with started() as (session, _):
        (seen,) = until_end(session, batch)
        seen += use(session, queue)
        assert session.run(queue.size()) == 50 - len(seen)
        seen += plain(session.run(queue.dequeue_up_to(30)))
    assert sorted(seen) == list(range(50))


def test_a_hand_over_delivers_the_rows_that_do_not_fit_at_once():
    queue = tf.FIFOQueue(2, [tf.int32], [[]])
    with_runner(queue, queue.enqueue(indices(20))).dequeue_many(20)
    with started() as (session, _):
        assert plain(session.run(queue.dequeue_many(1))) == [0]
        assert session.run(queue.size()) <= 2
        assert until_end(session, queue.dequeue()) == list(range(1, 20))


def test_a_shuffle_queue_that_the_script_closes_gives_a_first_part_of_its_input():
    queue = tf.RandomShuffleQueue(40, 30, [tf.int32], [[]])
    with_runner(queue, queue.enqueue(indices(999)))
    row, close = queue.dequeue(), queue.close(cancel_pending_enqueues=True)
    with started() as (session, coordinator):
        seen = [session.run(row)]
        session.run(close)
        seen += until_end(session, row)
        coordinator.wait_for_stop(20)
        coordinator.clear_stop()
    assert len(seen) > 30
    assert sorted(seen) == list(range(len(seen)))


def test_a_hand_over_under_busy_consumers_keeps_padded_rows_whole():
    queue, seen = tf.PaddingFIFOQueue(8, [tf.int32], [[None]]), []
    index = indices(2000)
    with_runner(queue, queue.enqueue([tf.fill([index % 3 + 1], index)]))
    row, size, _ = queue.dequeue(), queue.size(), queue.dequeue_many(4)
    with started() as (session, _):
        consumer = threading.Thread(target=lambda: seen.extend(until_end(session, row)))
        consumer.start()
        seen.append(plain(session.run(row)))
        session.run(size)
        consumer.join()
    assert sorted(seen) == [[i] * (i % 3 + 1) for i in range(2000)]


def test_a_hand_over_in_mid_file_resumes_the_reader_there():
    queue, reader = files([write_lines("a", "123"), write_lines("b", "45")]), tf.TextLineReader()
    line = reader.read(queue)[1]
    with started() as (session, _):
        assert session.run(line) == b"1"
        session.run(queue.size())
        assert until_end(session, line) == list("2345")


def test_closing_the_last_queue_keeps_its_rows_readable():
    queue = tf.train.range_input_producer(100, shuffle=False, capacity=4)
    with started() as (session, coordinator):
        first = session.run(queue.dequeue())
        coordinator.request_stop()
        with pytest.raises(tf.errors.OpError):
            while True:
                session.run(queue.close())
        rest = until_end(session, queue.dequeue())
    assert [first, *rest] == list(range(len(rest) + 1))


def test_closing_an_inner_queue_ends_the_batches():
    queue = tf.train.range_input_producer(3, shuffle=False)
    batch = tf.train.batch([queue.dequeue()], 3)
    with started() as (session, _):
        session.run(batch)
        assert session.run(queue.size()) == 32
        session.run(queue.close(cancel_pending_enqueues=True))
        assert all(step == [0, 1, 2] for step in until_end(session, batch))


def test_feeding_a_tensor_after_the_batch_needs_no_queue_at_all():
    images = tf.placeholder_with_default(tf.train.batch([indices(4)], 2) * 2, [2])
    shape = tf.raw_ops.Shape(input=tf.reshape(images, [2, 1])) + 1
    with started() as (session, _):
        assert plain(session.run(shape, {images: [7, 7]})) == [3, 2]
        assert until_end(session, images) == [[0, 2], [4, 6]]


def test_a_late_enqueue_into_an_inner_queue_is_refused_not_ignored():
    queue = tf.train.range_input_producer(3, shuffle=False)
    tf.train.batch([queue.dequeue()], 3)
    refusal = pytest.raises(tf.errors.UnimplementedError, match="--engine queues")
    with started() as (session, _), refusal:
        session.run(queue.enqueue([7]))
