"""The lines that tell why a `Session.run` has been waiting. Each queue gets each line once."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import RunnerInfo
from tf1compat._diagnostics import threads
from tf1compat._diagnostics.log import warn_once
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._runtime.errors import files
from tf1compat._tf import private


def _say(queue: tf.Operation, what: str, id: str) -> None:
    subject = f"{location_of(queue)}: Session.run is waiting for queue '{ops.display_name(queue)}'"
    warn_once(f"{subject}{what} [{id}]", key=(subject, id))


def say_not_started(queue: tf.Operation) -> None:
    """For a queue whose runner has no threads yet."""
    _say(
        queue,
        ", whose runner has not been started. It goes on waiting. Call "
        "tf.train.start_queue_runners(sess) after building the pipeline and before this call.",
        "runners-not-started",
    )


def say_runner_failed(queue: tf.Operation, error: BaseException) -> None:
    """For a queue that stays open after an error has ended its runner."""
    cause = f"{type(error).__name__}: {getattr(error, 'message', error)}".strip()
    _say(queue, f", whose runner has ended with {cause}", "input-failed")


def say_waiting_for_workers(queue: tf.Operation) -> None:
    """For a queue that the tf.data service fills, whose own client retries in silence."""
    warn_once(
        f"{location_of(queue)}: queue '{ops.display_name(queue)}' is waiting for tf.data service "
        "workers. Check that one is running. The input cannot end while a lost worker is away: "
        "restart it on the same host and port. [waiting-for-workers]"
    )


def say_no_records(consumer: tf.Operation) -> None:
    """For a read op that goes through its files for ever, if that is because they are empty."""
    if cause := files.why_no_records([consumer]):
        _say(ops.queue_of(consumer), f". {cause}", "no-records")


def say_slow_runners(queue: tf.Operation, runners: Sequence[RunnerInfo]) -> None:
    """For a queue whose runner, and those before it, are running."""
    roots = [op for runner in runners for op in runner.queue_runner.enqueue_ops]
    steps = ops.ancestors(map(ops.as_op, roots))
    if cause := files.why_no_records(steps):
        _say(queue, f". {cause}", "no-records")
        return
    facts = [*_pools(runners), *_conditions(steps), *_opaque_ops(steps)]
    activity = " ".join(facts) or "It is still reading and preprocessing the rows for this call."
    _say(queue, f", which its runner fills. {activity} The call goes on waiting.", "slow-input")


def _pools(runners: Sequence[RunnerInfo]) -> list[str]:
    queues = [queue for runner in runners for queue in runner.fills]
    return [
        f"'{ops.display_name(queue)}' holds back min_after_dequeue={minimum} rows."
        for queue in queues
        if (minimum := ops.held_back(queue))
    ]


def _conditions(steps: Sequence[tf.Operation]) -> list[str]:
    enqueues = [op for op in steps if ops.kind(op) in ops.ENQUEUES]
    places = {location_of(op) for op in enqueues if op.inputs[0].op.type in ops.SWITCHES}
    return [f"{place} keeps only the rows that meet a condition." for place in sorted(places)]


def _opaque_ops(steps: Sequence[tf.Operation]) -> list[str]:
    facts = [
        f"It takes its rows from the iterator at {location_of(op)}."
        for op in steps
        if op.type in ops.ITERATOR_READS
    ]
    if any(op.type in ops.OPAQUE for op in steps):
        places = threads.places_inside(private.lookup("py_func_call"))
        facts += [f"A py_func is at {place}." for place in places]
    return facts


def say_no_runner(
    consumer: tf.Operation, queue: tf.Operation, feeder: threading.Thread | None
) -> None:
    """For a queue that has no runner.

    Args:
        consumer: The op that waits for it, directly or behind runners.
        queue: The queue.
        feeder: The thread that enqueued to it last, if any has.
    """
    if enqueues := ops.users(queue, ops.ENQUEUES):
        duty = f"the script has to run '{enqueues[0].name}' ({location_of(enqueues[0])})"
        _say(queue, f". It has no runner, so {duty}. {_feeding(feeder)}", "feeder-stalled")
    elif name := queue.get_attr("shared_name"):
        duty = f"another user of shared_name={name.decode(errors='backslashreplace')!r}"
        _say(queue, f", which {duty} has to fill.", "nothing-enqueues")
    else:
        tensors = ", ".join(f"'{tensor.name}'" for tensor in consumer.outputs)
        _say(
            queue,
            ", but the graph has no op that fills it, as when a model is frozen with its input. "
            f"Feed {tensors}, or map that to your own input in import_graph_def.",
            "nothing-enqueues",
        )


def _feeding(feeder: threading.Thread | None) -> str:
    places = threads.places()
    if feeder is None:
        others = [f"thread {thread.name!r} is at {place}" for thread, place in places.items()]
        return f"Nothing has been enqueued yet, and {', '.join(others)}."
    if not feeder.is_alive():
        return (
            f"Thread {feeder.name!r} did, but has ended. If it had no more rows, let it run the "
            "queue's close()."
        )
    return f"Thread {feeder.name!r} did so last, and is now at {places.get(feeder, 'work')}."


def say_feeder_blocked(enqueue: tf.Operation, feeder: threading.Thread) -> None:
    """For an enqueue to a full queue, from which no thread is going to take."""
    if feeder is threading.main_thread():
        remedy = "Raise the queue's capacity, or enqueue from another thread."
    else:
        remedy = (
            "The script is waiting for that thread to end: run the queue's "
            "close(cancel_pending_enqueues=True) first, and catch CancelledError in the thread."
        )
    warn_once(
        f"{location_of(enqueue)}: thread {feeder.name!r} is waiting for room in queue "
        f"'{ops.display_name(ops.queue_of(enqueue))}', and no thread takes from it. {remedy} "
        "[feeder-blocked]",
        key=(location_of(enqueue), "feeder-blocked"),
    )
