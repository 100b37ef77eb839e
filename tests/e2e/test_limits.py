"""A Session's datasets stop at once, keep to its thread limit, and bound their chunks by bytes."""

import threading

import pytest
import tensorflow as tf

from tests.files import example, picture, write_bytes, write_lines, write_records
from tests.parity.harness import new_path, on_tf_data, only_pipeline, started
from tests.parity.outcomes import until_end
from tests.parity.pipelines import files, indices
from tf1compat._compiler.shapes import CHUNK_BYTES
from tf1compat._runtime.queue import Queue


def test_a_stop_does_not_wait_for_the_pool_to_fill():
    (name,) = tf.train.slice_input_producer([[write_bytes("a.jpg", picture(600, 600))] * 10**5])
    image = tf.image.resize_images(tf.image.decode_jpeg(tf.read_file(name), 3), [2, 2])
    batch = tf.train.shuffle_batch([image], 2, 90_010, 90_000)
    # `started` joins the threads with a grace period, which filling the pool would far exceed.
    with on_tf_data(), started() as (session, _), pytest.raises(tf.errors.DeadlineExceededError):
        session.run(batch, options=tf.RunOptions(timeout_in_ms=300))


def test_no_more_py_funcs_run_at_once_than_the_session_allows():
    running, most = [], []

    def load(index):
        running.append(index)
        most.append(len(running))
        threading.Event().wait(0.01)
        running.pop()
        return index

    batch = tf.train.batch([tf.py_func(load, [indices(24)], tf.int32)], 24, 6, shapes=[[]])
    config = tf.ConfigProto(inter_op_parallelism_threads=2)
    with on_tf_data(), started(config) as (session, _):
        assert len(until_end(session, batch)) == 1
    assert max(most) <= 2


def large_records():
    name = write_records("a.rec", [example(raw=[bytes(2**19)], y=[1])] * 40)
    record = tf.TFRecordReader().read(files(tf.Variable([name])))[1]
    return tf.parse_single_example(record, {"y": tf.FixedLenFeature([], tf.int64)})["y"]


def long_lines():
    line = tf.TextLineReader().read(files(tf.Variable([write_lines("a", ["x" * 2**19] * 40)])))[1]
    return tf.strings.length(line)


def large_strings():
    return tf.strings.reduce_join(tf.fill([2**9], "x" * 2**10)) + tf.as_string(indices(40))


@pytest.mark.parametrize("row", [large_records, long_lines, large_strings])
def test_rows_that_turn_out_large_go_into_small_chunks(row, monkeypatch):
    sizes, put = [], Queue.put
    monkeypatch.setattr(Queue, "put", lambda q, chunk: (sizes.append(len(chunk[0])), put(q, chunk)))
    assert len(new_path(lambda: tf.train.batch([row()], 2, capacity=999))["steps"]) == 20
    assert "pull_more" in only_pipeline().passes
    assert max(sizes) * 2**19 <= 2 * CHUNK_BYTES


def test_a_chunk_is_cut_short_when_the_records_grow(monkeypatch):
    def build():
        name = write_lines("a", ["x"] * 3000 + ["x" * 2**19] * 40)
        return tf.train.batch([tf.strings.length(tf.TextLineReader().read(files([name]))[1])], 2)

    sizes, put = [], Queue.put
    monkeypatch.setattr(Queue, "put", lambda q, chunk: (sizes.append(sum(chunk[0])), put(q, chunk)))
    assert len(new_path(build)["steps"]) == 1520
    assert max(sizes) <= 2 * CHUNK_BYTES


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("with_coordinator", [False, True])
def test_the_runners_end_before_any_dequeue_if_the_capacity_holds_all(shuffle, with_coordinator):
    row = tf.fill([2**18], indices(40) + tf.Variable(0))
    options = (40, 8) if shuffle else (1, 40)
    batch = (tf.train.shuffle_batch if shuffle else tf.train.batch)([row], 4, *options)
    coordinator = tf.train.Coordinator() if with_coordinator else None
    with on_tf_data(), tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        for thread in tf.train.queue_runner.start_queue_runners(session, coordinator):
            if "close_on_stop" not in thread.name:
                thread.join(30)
                assert not thread.is_alive()
        assert len(until_end(session, batch[:, 0])) == 10
