"""How the script's calls take rows: who consumes, when, and what happens around it."""

import queue as queues
import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.files import write_bytes, write_lines
from tests.parity.harness import on_queues, on_tf_data, started
from tests.parity.outcomes import plain, until_end
from tests.parity.pipelines import files, indices, numbers, text_files, with_runner


@pytest.fixture(params=[on_queues, on_tf_data])
def either_engine(request):
    """The test states TF1's behaviour, so it must pass on stock runners too."""
    with request.param():
        yield


pytestmark = pytest.mark.usefixtures("either_engine")


def test_feeding_the_batch_takes_nothing_unless_another_output_is_needed():
    index = indices(8)
    images, labels = tf.train.batch([index, index * 10], 2)
    total = tf.reduce_sum(images)
    with started() as (session, _):
        assert session.run(total, {images: [7, 7]}) == 14
        assert plain(session.run(images)) == [0, 1]
        assert plain(session.run([total, labels], {"batch:0": [1, 1]})) == [2, [20, 30]]
        assert until_end(session, images) == [[4, 5], [6, 7]]


def test_a_fetched_batch_shares_no_memory_with_a_variable():
    batch = tf.train.batch([tf.ones([16]) + tf.to_float(indices(64) * 0)], 16)
    last = tf.Variable(tf.zeros([16, 16]), use_resource=True)
    with started() as (session, _):
        for _ in range(4):
            fetched, _ = session.run([batch, last.assign(batch).op])
            fetched *= 255
            assert session.run(last).max() == 1


def test_a_batch_used_as_a_control_input_or_a_target_is_consumed():
    batch = tf.train.batch([indices(8)], 2)
    with tf.control_dependencies([batch]):
        one = tf.constant(1) + 0
    with started() as (session, _):
        assert session.run(one) == 1
        session.run(batch.op)
        session.run(tf.group(batch))
        assert until_end(session, batch) == [[6, 7]]


@pytest.mark.parametrize("take", [lambda q: q.dequeue(), lambda q: q.dequeue_many(1)])
def test_a_batch_whose_shape_alone_is_used_is_consumed(take):
    batch = take(tf.train.range_input_producer(3, 1, shuffle=False))
    shape = tf.raw_ops.Shape(input=tf.reshape(batch + 1, [1, 1])) + 1
    with started() as (session, _):
        assert until_end(session, shape) == [[2, 2]] * 3


def test_consumers_of_any_size_share_one_stream():
    queue = tf.train.range_input_producer(12, 1, shuffle=False)
    size = tf.placeholder(tf.int32, [])
    fed, doubled = queue.dequeue_many(size), queue.dequeue_many(2 * size)
    with started() as (session, _):
        assert plain(session.run(fed, {size: 3})) == [0, 1, 2]
        assert plain(session.run(doubled, {size: 2})) == [3, 4, 5, 6]
        assert [session.run(queue.dequeue()) for _ in range(2)] == [7, 8]
        # A real queue counts only what it still lacks, if it closes while the call waits.
        with pytest.raises(tf.errors.OutOfRangeError, match=r"requested \d, current size \d"):
            session.run(queue.dequeue_many(4))
        assert plain(session.run(queue.dequeue_up_to(4))) == [9, 10, 11]


def test_padded_rows_are_trimmed_to_each_batch_whatever_its_size():
    queue = tf.PaddingFIFOQueue(100, [tf.string], [[None]])
    with_runner(queue, queue.enqueue([tf.fill([indices(9) % 5], "x")]))
    pair = queue.dequeue_many(2)
    with started() as (session, _):
        assert plain(session.run(pair)) == [[""], ["x"]]
        assert plain(session.run(queue.dequeue())) == ["x", "x"]
        assert session.run(queue.dequeue_many(5)).shape == (5, 4)


def test_threads_get_each_row_once():
    batch, seen = tf.train.batch([indices(3000)], 3, capacity=5), []
    with started() as (session, _):
        threads = [
            threading.Thread(target=lambda: seen.extend(until_end(session, batch)))
            for _ in range(4)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(np.ravel(seen)) == list(range(3000))


@pytest.mark.parametrize("upstream", [False, True])
def test_a_branch_that_never_gives_a_row_does_not_hold_up_a_join(upstream):
    index = indices(9, epochs=None)
    nothing = tf.train.maybe_batch([index], index < 0, 1) if upstream else tf.range(index * 0)
    batch = tf.train.batch_join([[tf.ones([3], tf.int32)], [nothing]], 4, enqueue_many=True)
    with started() as (session, _):
        assert [plain(session.run(batch)) for _ in range(3)] == [[1] * 4] * 3


def test_two_batchers_split_one_readers_rows():
    number = numbers(files(text_files(), 3))
    towers = [tf.train.batch([number], 1, capacity=2) for _ in range(2)]
    with started() as (session, _):
        seen = [plain(session.run(tower)) for tower in towers]
        seen += until_end(session, towers[0]) + until_end(session, towers[1])
    assert sorted(np.ravel(seen)) == sorted([11, 21, 22, 31, 32, 33, 41, 42, 43, 44] * 3)


def test_the_script_and_a_runner_split_a_queues_rows():
    queue = tf.train.range_input_producer(100, 1, shuffle=False)
    batch, mine = tf.train.batch([queue.dequeue()], 1, capacity=2), queue.dequeue()
    with started() as (session, _):
        seen = [session.run(mine) for _ in range(3)] + list(np.ravel(until_end(session, batch)))
    assert sorted(seen) == list(range(100))


def test_readers_that_the_script_runs_take_whole_files_and_count_them():
    queue = files([write_lines("a", "123"), write_lines("b", "45"), write_lines("c", "6")])
    first, second = tf.TextLineReader(), tf.TextLineReader()
    lines = first.read(queue)[1], second.read(queue)[1]
    with started() as (session, _):
        assert b"".join(session.run(lines[i]) for i in (0, 1, 0, 1, 1, 0)) == b"142563"
        counters = second.num_records_produced(), second.num_work_units_completed()
        assert session.run(counters) == (3, 1)


def test_a_reader_behind_a_batch_has_counted_everything_at_the_end():
    reader = tf.TextLineReader()
    batch = tf.train.batch([reader.read(files(text_files()))[1]], 2)
    with started() as (session, _):
        until_end(session, batch)
        counters = reader.num_records_produced(), reader.num_work_units_completed()
        assert session.run(counters) == (10, 5)


def test_a_direct_read_passes_over_a_missing_file_after_raising():
    line = tf.TextLineReader().read(files(["missing", write_bytes("a", b"1")]))[1]
    with started() as (session, _):
        with pytest.raises(tf.errors.NotFoundError, match="missing"):
            session.run(line)
        assert until_end(session, line) == ["1"]


def test_summaries_of_sizes_and_of_rows_before_the_batch_can_be_fetched():
    index = indices(40)
    tf.summary.scalar("row", index)
    batch = tf.train.shuffle_batch([index], 1, 6, 2)
    with started() as (session, _):
        values = tf.Summary.FromString(session.run(tf.summary.merge_all())).value
        seen = list(np.ravel(until_end(session, batch)))
    (row,) = [value.simple_value for value in values if value.tag == "row"]
    assert all(0 <= value.simple_value <= 1 for value in values if "fraction" in value.tag)
    assert len(seen) == len(set(seen))
    assert {*seen, row} == set(range(40))


def test_preprocessing_sees_a_variable_change():
    scale = tf.Variable(1)
    batch = tf.train.batch([indices(200) * 0 + scale], 2, capacity=4)
    with started() as (session, _):
        assert plain(session.run(batch)) == [1, 1]
        session.run(scale.assign(2))
        later = list(np.ravel(until_end(session, batch)))
    assert later == sorted(later)
    assert later.count(1) <= 16


def test_the_epoch_counter_can_be_read():
    batch = tf.train.batch([indices(4, epochs=3)], 2)
    with started() as (session, _):
        until_end(session, batch)
        assert session.run("input_producer/limit_epochs/epochs:0") == 3


def test_each_session_starts_over_and_so_do_seeded_values():
    batch = tf.train.batch([indices(4), tf.random_uniform([], seed=1)], 2)
    runs = []
    for _ in range(2):
        with started() as (session, _):
            runs.append(until_end(session, batch))
    assert runs[0] == runs[1]
    assert [step[0] for step in runs[0]] == [[0, 1], [2, 3]]


def test_callables_are_served():
    batch = tf.train.batch([indices(4)], 2)
    with started() as (session, _):
        assert plain(session.make_callable(batch)()) == [0, 1]
        call = session.make_callable({"x": batch * 2}, accept_options=True)
        assert plain(call(options=tf.RunOptions(timeout_in_ms=20_000))) == {"x": [4, 6]}


def test_a_timeout_before_the_start_loses_nothing():
    batch = tf.train.batch([indices(4)], 2)
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(batch, options=tf.RunOptions(timeout_in_ms=20))
        threads = tf.train.start_queue_runners(session)
        assert until_end(session, batch) == [[0, 1], [2, 3]]
        for thread in threads:
            thread.join()


def test_a_consumer_may_block_before_the_start():
    batch, seen = tf.train.batch([indices(4)], 2), []
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        consumer = threading.Thread(target=lambda: seen.extend(until_end(session, batch)))
        consumer.start()
        consumer.join(0.1)
        for thread in [*tf.train.start_queue_runners(session), consumer]:
            thread.join()
    assert seen == [[0, 1], [2, 3]]


def test_runners_started_by_hand_finish_once_the_input_fits_the_queue():
    queue = tf.FIFOQueue(10, [tf.int32], [[]])
    runner = tf.train.QueueRunner(queue, [queue.enqueue([indices(10)])] * 3)
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        threads = tf.train.start_queue_runners(session) + runner.create_threads(
            session, start=False
        )
        assert len(threads) == 4
        assert runner.create_threads(session) == []
        for thread in threads[1:]:
            thread.start()
        for thread in threads:
            thread.join()
        assert sorted(session.run(queue.dequeue_many(10))) == list(range(10))


def test_python_is_called_ahead_but_not_far_beyond_the_capacity():
    calls, full = [], threading.Event()

    def note(value):
        calls.append(value)
        if len(calls) == 10:
            full.set()
        return value

    row = tf.py_func(note, [indices(3, epochs=None)], tf.int32)
    tf.train.batch([row], 5, capacity=10, shapes=[[]])
    with started():
        assert full.wait(20)
        threading.Event().wait(0.2)
    assert len(calls) <= 20


@pytest.mark.parametrize("users", ["threads", "join", "two batchers"])
def test_the_users_of_one_seeded_op_get_different_values(users):
    tf.set_random_seed(1)
    value = tf.random_uniform([])
    batch = {
        "threads": lambda: tf.train.batch(
            [tf.py_func(abs, [value], tf.float32)], 32, 4, shapes=[[]]
        ),
        "join": lambda: tf.train.batch_join([[value]] * 4, 32),
        "two batchers": lambda: tf.concat([tf.train.batch([value], 16) for _ in range(2)], 0),
    }[users]()
    with started() as (session, _):
        assert len(set(session.run(batch))) == 32


def test_a_shuffle_waits_for_no_more_rows_than_a_python_source_has():
    work = queues.Queue()
    for row in np.arange(15):
        work.put(row)
    row = tf.py_func(lambda: work.get(timeout=30), [], tf.int64)
    batch = tf.train.shuffle_batch([row], 4, 1000, 10, shapes=[[]])
    with started() as (session, _):
        first = session.run(batch)
        for row in np.arange(5000):
            work.put(row)
    assert len(set(first)) == 4


def test_a_py_func_that_blocks_or_ends_takes_only_its_own_thread():
    release = threading.Event()

    def load(index):
        if index == 3:
            raise StopIteration
        if index == 5:
            release.wait(30)
        return index

    batch = tf.train.batch([tf.py_func(load, [indices(20)], tf.int32)], 1, 3, shapes=[[]])
    with started() as (session, _):
        seen = [session.run(batch)[0] for _ in range(18)]
        release.set()
        assert until_end(session, batch) == [[5]]
    assert sorted(seen) == [i for i in range(20) if i not in (3, 5)]


def test_an_unused_rival_takes_little_more_than_its_capacity():
    index = indices(3000)
    used = tf.train.batch([index], 10)
    tf.train.shuffle_batch([index * 2], 10, 500, 400)
    with started() as (session, _):
        assert len(until_end(session, used)) >= 240


def test_a_runners_enqueue_op_that_the_script_runs_too_repeats_no_row():
    queue = tf.FIFOQueue(100, [tf.int32], [[]])
    enqueue = queue.enqueue(indices(50))
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [enqueue]))
    row = queue.dequeue()
    with started() as (session, _):
        first = session.run(row)
        with pytest.raises((tf.errors.OutOfRangeError, tf.errors.CancelledError)):
            for _ in range(10_000):
                session.run(enqueue)
        rest = until_end(session, row)
    # On real queues the runner may close the queue under the script's last row.
    assert len({first, *rest}) == 1 + len(rest) >= 49


def test_the_end_of_input_does_not_stop_the_coordinator():
    batch = tf.train.batch([indices(4)], 2)
    with started() as (session, coordinator):
        assert len(until_end(session, batch)) == 2
        assert not coordinator.should_stop()


def test_a_stop_ends_an_endless_pipeline_that_never_yields_a_row():
    index = indices(3, epochs=None)
    batch = tf.train.maybe_batch([index], index > 5, 2)
    with started() as (session, coordinator):
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(batch, options=tf.RunOptions(timeout_in_ms=500))
        coordinator.request_stop()
        assert until_end(session, batch) == []


def training_step():
    batch = tf.train.batch([indices(4) + tf.Variable(8)], 2)
    return tf.train.get_or_create_global_step().assign_add(tf.to_int64(tf.reduce_sum(batch)))


def test_a_monitored_session_absorbs_the_end_on_a_finalized_graph():
    train, totals = training_step(), []
    with tf.train.MonitoredTrainingSession(checkpoint_dir="run") as session:
        while not session.should_stop():
            totals.append(session.run(train))
            assert tf.get_default_graph().finalized
    assert totals == [17, 38]


def test_a_supervisor_absorbs_the_end():
    train, totals = training_step(), []
    with tf.train.Supervisor(logdir="run").managed_session() as session:
        while True:
            totals.append(session.run(train))
    assert totals == [17, 38]


def test_interactive_session():
    batch = tf.train.batch([indices(4) * tf.Variable(2)], 2)
    session = tf.InteractiveSession()
    try:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        threads = tf.train.start_queue_runners()
        assert plain([batch.eval(), batch.eval()]) == [[0, 2], [4, 6]]
        for thread in threads:
            thread.join()
    finally:
        session.close()


def test_an_exported_graph_holds_only_the_scripts_ops():
    batch = tf.train.batch([indices(4) * tf.Variable(2)], 2)
    saver = tf.train.Saver()
    with started() as (session, _):
        session.run(batch)
        exported = saver.export_meta_graph().graph_def
    assert not [
        node.name for node in exported.node if "Iterator" in node.op or "Dataset" in node.op
    ]
    assert not exported.library.function


def test_the_first_batch_of_a_script_that_starts_late_is_mixed_as_by_a_full_queue():
    batch = tf.train.shuffle_batch([indices(8000) // 800], 64, 8000, 100)
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        for thread in tf.train.start_queue_runners(session):
            thread.join()
        assert len(set(session.run(batch))) >= 8


def test_a_list_of_fetches_that_changes_is_parsed_again():
    batch = tf.train.batch([indices(8)], 2)
    doubled, fetches = batch * 2, [batch]
    with started() as (session, _):
        assert np.ravel(session.run(fetches)).tolist() == [0, 1]
        fetches[0] = doubled
        assert np.ravel(session.run(fetches)).tolist() == [4, 6]
        assert np.ravel(session.run(fetches, {doubled: [9, 9]})).tolist() == [9, 9]
        assert session.run(tuple(fetches))[0].tolist() == [8, 10]
