"""`--service`, with a real dispatcher and two worker processes on loopback."""

import socket
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from tests.files import example, write_lines, write_records
from tests.parity.harness import new_path, old_path, only_pipeline, started
from tests.parity.outcomes import in_any_order, until_end
from tests.parity.pipelines import PIPELINES, files, indices, numbers
from tf1compat import _config
from tf1compat._diagnostics import report
from tf1compat._runtime import deadline

WORKER = """
import sys, tensorflow as tf
service = tf.data.experimental.service
config = service.WorkerConfig(sys.argv[1], "127.0.0.1:%port%", int(sys.argv[2]))
worker = service.WorkerServer(config)
print("ready", flush=True)
sys.stdin.read()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self):
        self.dispatcher = tf.compat.v2.data.experimental.service.DispatchServer()
        self.target, self.workers = self.dispatcher.target, {}

    def start(self, *ports):
        for port in ports:
            command = [sys.executable, "-c", WORKER, self.target.removeprefix("grpc://"), str(port)]
            self.workers[port] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        assert all(self.workers[port].stdout.readline() == b"ready\n" for port in ports)

    def kill(self, port):
        worker = self.workers.pop(port)
        worker.kill()
        worker.communicate()


@pytest.fixture(scope="module")
def cluster():
    cluster = Cluster()
    try:
        cluster.start(free_port(), free_port())
        yield cluster
    finally:
        for port in list(cluster.workers):
            cluster.kill(port)


def stage_names(tree):
    return [tree["stage"], *(name for child in tree["inputs"] for name in stage_names(child))]


def from_text(folder):
    names = [write_lines(str(folder / f"{i}.txt"), range(9 * i, 9 * i + 9)) for i in range(5)]
    number = numbers(files(names, 2, shuffle=True))
    return tf.train.shuffle_batch([number, -number], 4, 30, 10, allow_smaller_final_batch=True)


def from_slices(_):
    rows = tf.train.slice_input_producer([np.arange(6000), np.arange(6000) * 2], 1)
    return tf.train.batch(rows, 7, allow_smaller_final_batch=True)


def padded_then_prefetched(folder):
    rows = [example(ids=list(range(1, i % 5 + 2)), y=[i]) for i in range(24)]
    names = [write_records(str(folder / f"{i}.rec"), rows[i::3]) for i in range(3)]
    spec = {"ids": tf.VarLenFeature(tf.int64), "y": tf.FixedLenFeature([], tf.int64)}
    row = tf.parse_single_example(tf.TFRecordReader().read(files(names))[1], spec)
    batch = tf.train.batch([row["ids"].values, row["y"]], 4, dynamic_pad=True)
    queue = tf.FIFOQueue(2, [tf.int64] * 2)
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(batch)]))
    return queue.dequeue()


@pytest.mark.parametrize("build", [from_text, from_slices, padded_then_prefetched])
def test_the_workers_give_each_record_once_per_epoch(build, cluster, tmp_path):
    expected = in_any_order(old_path(lambda: build(tmp_path)))
    report.clear()
    with _config.override(service=cluster.target):
        assert in_any_order(new_path(lambda: build(tmp_path))) == expected
    names = stage_names(only_pipeline().plan)
    assert "Map" in names[names.index("Remote") :]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("python_source_and_preprocessing", "py_func"), ("producer_of_a_glob", "live variable")],
)
def test_a_pipeline_that_cannot_travel_stays_local_and_says_why(name, cause, cluster, capsys):
    build, _ = PIPELINES[name]
    with _config.override(service=cluster.target):
        outcome = new_path(build)
    assert cause in capsys.readouterr().err
    assert outcome == old_path(build)


def test_an_unreachable_dispatcher_is_an_error_not_a_hang():
    tf.train.batch([indices(4)], 2)
    refusal = pytest.raises(tf.errors.UnavailableError, match="dispatcher")
    with _config.override(service=f"grpc://127.0.0.1:{free_port()}"), refusal, started():
        pass


def test_a_wait_for_workers_is_explained_and_can_be_stopped(monkeypatch, capsys):
    monkeypatch.setattr(deadline, "STALL_SECONDS", 0.01)
    batch, empty = tf.train.batch([indices(4)], 2), Cluster()
    timeout = pytest.raises(tf.errors.DeadlineExceededError)
    with _config.override(service=empty.target), started() as (session, _), timeout:
        session.run(batch, options=tf.RunOptions(timeout_in_ms=1500))
    assert "[waiting-for-workers]" in capsys.readouterr().err


def test_a_killed_worker_loses_only_its_own_rows(cluster, tmp_path):
    names = [
        write_lines(str(tmp_path / f"{i}.txt"), range(200 * i, 200 * i + 200)) for i in range(100)
    ]
    batch = tf.train.batch([numbers(files(names))], 50, allow_smaller_final_batch=True)
    victim = next(iter(cluster.workers))
    with _config.override(service=cluster.target), started() as (session, _):
        seen = [session.run(batch) for _ in range(20)]
        cluster.kill(victim)
        seen += [session.run(batch) for _ in range(280)]
        cluster.start(victim)
        seen = np.concatenate(seen + until_end(session, batch))
    assert len(set(seen)) == len(seen)
    assert 15_000 <= len(seen) <= 20_000
