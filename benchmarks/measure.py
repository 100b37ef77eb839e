"""Measures one workload on one side, in a process that does nothing else."""

import resource
import time

import tensorflow.compat.v1 as tf

import tf1compat
from benchmarks import workloads

WARM_UP_SECONDS, TIMED_SECONDS, IDLE_SECONDS = 1.0, 2.5, 1.0
TRAINING_STEPS = 400


def measure(name, side):
    """Rows per second, seconds to the first batch, and the process's peak memory in MiB.

    The "stock" and "tuned" sides run without the layer. The rate of "training" is that of the whole
    run, from building the graph to joining the threads.
    """
    tf.logging.set_verbosity(tf.logging.ERROR)
    tf1compat.install() if side == "layer" else tf.disable_v2_behavior()
    begin = time.perf_counter()
    step = _build(name, side)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator, start = tf.train.Coordinator(), time.perf_counter()
        threads = tf.train.start_queue_runners(session, coordinator)
        rows = len(session.run(step)[-1])
        first = time.perf_counter() - start
        if name == "training":
            rows += sum(len(session.run(step)[-1]) for _ in range(TRAINING_STEPS - 1))
        else:
            _rate(session, step, WARM_UP_SECONDS)
            rate = _rate(session, step, TIMED_SECONDS)
            time.sleep(IDLE_SECONDS)  # The queues fill up, as they do behind a slow model.
        coordinator.request_stop()
        coordinator.join(threads)
    if name == "training":
        rate = rows / (time.perf_counter() - begin)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"rate": rate, "first": first, "peak": peak}


def _build(name, side):
    on_queues, tuned = workloads.WORKLOADS[name]
    if side == "tuned":
        batch = tf.data.make_one_shot_iterator(tuned().prefetch(2)).get_next()
    else:
        batch = on_queues()
    return workloads.train_step(*batch) if name == "training" else tf.nest.flatten(batch)


def _rate(session, step, seconds):
    start, rows = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        rows += len(session.run(step)[-1])
    return rows / (time.perf_counter() - start)
