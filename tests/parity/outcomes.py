"""What a pipeline gives, as plain values. This file also runs on TensorFlow 1.15 and Python 3.7."""

import itertools
import json

import numpy as np
import tensorflow as tf


def plain(value):
    if isinstance(value, tf.SparseTensorValue):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value.decode("latin-1") if isinstance(value, bytes) else value


def until_end(session, fetches):
    steps = []
    try:
        while True:
            steps.append(plain(session.run(fetches)))
    except tf.errors.OutOfRangeError:
        return steps


def drain(fetches, steps=None):
    """Each step's values, and the names of the errors that the loop and `join` ended with."""
    outcome = {"steps": [], "loop": None, "join": None}
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        session.run(tf.tables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            for _ in itertools.islice(itertools.count(), steps):
                outcome["steps"].append(plain(session.run(fetches)))
        except tf.errors.OpError as error:
            outcome["loop"] = type(error).__name__
        finally:
            coordinator.request_stop()
        try:
            coordinator.join(threads, stop_grace_period_secs=20)
        except tf.errors.OpError as error:
            outcome["join"] = type(error).__name__
    return outcome


def in_any_order(outcome):
    """For steps that are lists of batches: the batch sizes, and the rows, paired but sorted."""
    rows = [[_unpadded(part) for part in row] for step in outcome["steps"] for row in zip(*step)]  # noqa: B905
    sizes = sorted(len(step[0]) for step in outcome["steps"])
    return dict(outcome, steps={"sizes": sizes, "rows": sorted(rows, key=json.dumps)})


def _unpadded(part):
    """Padding depends on which rows meet in a batch."""
    while isinstance(part, list) and part and not part[-1]:
        part = part[:-1]
    return part
