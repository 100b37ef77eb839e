"""Datasets from TF1 input functions, under tf.distribute."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.files import write_lines

pytestmark = pytest.mark.tf2

WORKER = """
import json, tensorflow as tf, tf1compat

def numbers(queue):
    return tf.string_to_number(tf.TextLineReader().read(queue)[1], tf.int32)

def files():
    return tf.train.string_input_producer([f"{i}.txt" for i in range(3)], num_epochs=1)

def from_files():
    return tf.train.shuffle_batch([numbers(files())], 4, 80, 20, num_threads=2)

def from_slices():
    return tf.train.batch(tf.train.slice_input_producer([list(range(120))], num_epochs=1), 4)

def from_different_branches():
    queue = files()
    return tf.train.batch_join([[numbers(queue)], [tf.abs(numbers(queue))]], 4)

strategy, seen = tf.distribute.MultiWorkerMirroredStrategy(), []
for input_fn in from_files, from_slices, from_different_branches:
    dataset = strategy.experimental_distribute_dataset(tf1compat.to_dataset(input_fn))
    for _ in range(2):
        batches = [strategy.experimental_local_results(batch)[0] for batch in dataset]
        seen.append([int(number) for batch in batches for number in batch])
print(json.dumps(seen))
"""


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def test_two_workers_see_each_record_once_in_each_pass(monkeypatch):
    for index in range(3):
        write_lines(f"{index}.txt", range(40 * index, 40 * index + 40))
    Path("worker.py").write_text(WORKER)
    cluster, workers = {"worker": [free_address(), free_address()]}, []
    try:
        for index in range(2):
            task = {"type": "worker", "index": index}
            monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
            workers.append(subprocess.Popen([sys.executable, "worker.py"], stdout=subprocess.PIPE))
        first, second = (json.loads(worker.communicate(timeout=200)[0]) for worker in workers)
    finally:
        for worker in workers:
            worker.kill()
    for mine, yours in zip(first, second, strict=True):
        assert len(mine) == len(yours) == 60
        assert sorted(mine + yours) == list(range(120))
    assert all(first[index] != first[index + 1] for index in (0, 2))
