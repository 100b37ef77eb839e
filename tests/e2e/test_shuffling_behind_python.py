"""A shuffle queue behind a py_func fills while the script works, and never waits long for that."""

import threading

import numpy as np
import pytest
import tensorflow as tf

from tests.parity.harness import new_path, old_path, on_tf_data, started
from tests.parity.pipelines import indices
from tf1compat._runtime import shuffle_buffer


def through(function, value):
    return tf.reshape(tf.py_func(function, [value], tf.int32), [])


def test_the_pool_reaches_its_capacity_and_no_more():
    def build():
        return tf.train.shuffle_batch([through(int32, indices(1500))], 10, 500, 10)

    order = np.ravel(new_path(build)["steps"])
    assert sorted(order) == list(range(1500))
    assert 450 < (order - np.arange(1500)).max() < 500


def int32(value):
    return np.int32(value)


def test_a_seed_gives_one_order(monkeypatch):
    monkeypatch.setattr(shuffle_buffer, "_GROWTH_SECONDS", 60)

    def build():
        return tf.train.shuffle_batch([through(int32, indices(300))], 5, 200, 10, seed=1)

    assert new_path(build) == new_path(build)


def test_a_short_seeded_input_comes_in_tf1s_order():
    def build():
        return tf.train.shuffle_batch([through(int32, indices(12))], 3, 30, 20, seed=1)

    assert new_path(build) == old_path(build)


@pytest.mark.parametrize("seed", [None, 1])
def test_batches_leave_although_the_py_func_stalls_above_the_minimum(seed, monkeypatch):
    monkeypatch.setattr(shuffle_buffer, "_GROWTH_SECONDS", 0.05)
    release = threading.Event()

    def load(index):
        if index == 23:
            release.wait(60)
        return index

    batch = tf.train.shuffle_batch([through(load, indices(99))], 4, 10**6, 7, seed=seed)
    with on_tf_data(), started() as (session, _):
        seen = {row for _ in range(4) for row in session.run(batch)}
        assert not release.is_set()
        release.set()
    assert len(seen) == 16 and max(seen) < 23
