"""Measures one workload on one side, in a process that does nothing else."""

import contextlib
import resource
import time

import tensorflow.compat.v1 as tf

import tf1compat
from benchmarks import awkward, workloads

WARM_UP_SECONDS, TIMED_SECONDS = 0.5, 1.5
SLOW_STEPS, SLOW_STEP_SECONDS = 14, 0.12
TRAINING_STEPS, FIRST_BUILDS = 400, 4
CACHE = "1G"

# Each is (queue pipeline, tuned dataset or None).
WORKLOADS = {
    **workloads.TYPICAL,
    **{f"{name}_cached": (workloads.TYPICAL[name][0], None) for name in ("patches", "photos")},
    "training": workloads.TYPICAL["augmented"],
    **{pipeline.__name__: (pipeline, None) for pipeline in awkward.AWKWARD},
}


def measure(name, side):
    """Rows per second, seconds to the first batch, and the process's peak memory in MiB.

    The "stock" and "tuned" sides run without the layer.
    """
    tf.logging.set_verbosity(tf.logging.ERROR)
    if side == "layer":
        tf1compat.install(cache=CACHE if name.endswith("_cached") else 0)
    else:
        tf.disable_v2_behavior()
    how = {"training": _whole_training, "built_anew": _many_builds}.get(name, _one_long_run)
    rate, first = how(name, side)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"rate": rate, "first": first, "peak": peak}


def _one_long_run(name, side):
    with _started(name, side) as (step, first):
        _rate(step, WARM_UP_SECONDS)
        rate = _rate(step, TIMED_SECONDS)
        # Behind a slow model, the queues of both sides are full.
        for _ in range(SLOW_STEPS):
            time.sleep(SLOW_STEP_SECONDS)
            step()
    return rate, first


def _whole_training(name, side):
    """The rate is that from building the graph to joining the threads."""
    begin = time.perf_counter()
    with _started(name, side) as (step, first):
        rows = sum(step() for _ in range(TRAINING_STEPS))
    return rows / (time.perf_counter() - begin), first


def _many_builds(name, side):
    """The rate is that after the first few."""
    firsts = []

    def build_and_step():
        with tf.Graph().as_default(), _started(name, side) as (step, first):
            firsts.append(first)
            return step()

    for _ in range(FIRST_BUILDS):
        build_and_step()
    return _rate(build_and_step, TIMED_SECONDS), firsts[0]


@contextlib.contextmanager
def _started(name, side):
    """Yields a function that takes a batch and returns its length, and the wait for the first."""
    fetches = _build(name, side)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator, start = tf.train.Coordinator(), time.perf_counter()
        threads = tf.train.start_queue_runners(session, coordinator)
        session.run(fetches)
        yield lambda: len(session.run(fetches)[-1]), time.perf_counter() - start
        coordinator.request_stop()
        coordinator.join(threads)


def _build(name, side):
    on_queues, tuned = WORKLOADS[name]
    if side == "tuned":
        batch = tf.data.make_one_shot_iterator(tuned().prefetch(2)).get_next()
    else:
        batch = on_queues()
    return workloads.train_step(*batch) if name == "training" else tf.nest.flatten(batch)


def _rate(step, seconds):
    start, rows = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        rows += step()
    return rows / (time.perf_counter() - start)
