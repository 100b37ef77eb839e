"""`contrib.memory_stats` and `contrib.distribute`, on a CPU."""

import pytest
import tensorflow as tf


def test_a_cpu_has_no_limit_and_no_counters():
    stats = tf.contrib.memory_stats
    with tf.device("/cpu:0"), tf.Session() as session:
        assert session.run(stats.BytesLimit()) == -1
        with pytest.raises(tf.errors.InvalidArgumentError, match="only a GPU"):
            session.run(stats.MaxBytesInUse())


def test_a_gpus_counters_are_read_when_the_op_runs(monkeypatch):
    counters = {"GPU:0": {"current": 3, "peak": 5}}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [kind])
    monkeypatch.setattr(tf.config.experimental, "get_memory_info", counters.get)
    stats = tf.contrib.memory_stats
    with tf.Session() as session:
        assert session.run([stats.BytesInUse(), stats.MaxBytesInUse()]) == [3, 5]


def test_a_mirrored_strategy_takes_a_number_of_gpus():
    strategy = tf.contrib.distribute.MirroredStrategy(num_gpus=0)
    assert [device[-5:] for device in strategy.extended.worker_devices] == ["CPU:0"]
    with pytest.raises(ValueError, match="only one of"):
        tf.contrib.distribute.MirroredStrategy(["/cpu:0"], num_gpus=1)
