"""The lines that tell why a `Session.run` has been waiting. Each queue gets each line once."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence

import tensorflow.compat.v2 as tf

from tf1compat._compiler.frontend.network import RunnerInfo, placeholder_behind
from tf1compat._diagnostics import threads
from tf1compat._diagnostics.log import warn_once
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops
from tf1compat._runtime.errors import files, messages
from tf1compat._tf import private

_waiting = threading.local()


@contextlib.contextmanager
def on_behalf_of(thread: threading.Thread) -> Iterator[None]:
    """Makes the lines speak of another thread's call, and not of the current thread's."""
    _waiting.thread = thread
    try:
        yield
    finally:
        del _waiting.thread


def _caller() -> threading.Thread:
    return getattr(_waiting, "thread", threading.current_thread())


def _say(queue: tf.Operation, what: str, id: str) -> None:
    # An imported op has no line of its own.
    place = (not queue.traceback and threads.places().get(_caller())) or location_of(queue)
    is_certain = any(map(_runs_unconditionally, ops.users(queue, ops.CONSUMERS)))
    verb = "is waiting" if is_certain else "may be waiting"
    subject = f"{place}: Session.run {verb} for queue '{ops.display_name(queue)}'"
    warn_once(f"{subject}{what} [{id}]", key=(subject, id))


def _runs_unconditionally(consumer: tf.Operation) -> bool:
    return any(tensor.op is ops.queue_of(consumer) for tensor in consumer.inputs)


def say_not_started(queue: tf.Operation) -> None:
    """For a queue whose runner has no threads yet."""
    listed = queue.graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS)
    roots = [op for runner in listed for op in getattr(runner, "enqueue_ops", ())]
    steps = ops.ancestors(ops.as_op(op) for op in roots if isinstance(op, tf.Operation | tf.Tensor))
    if set(steps).isdisjoint(ops.users(queue, ops.ENQUEUES)):
        remedy = (
            "start_queue_runners does not know that runner: call its create_threads(sess, "
            "start=True), or pass it to tf.train.add_queue_runner first."
        )
    else:
        remedy = (
            "Call tf.train.start_queue_runners(sess) after building the pipeline and before this "
            "call."
        )
    what = f", whose runner has not been started. It goes on waiting. {remedy}"
    _say(queue, what, "runners-not-started")


def say_shared(queue: tf.Operation) -> None:
    """For a shared queue that no runner of this Session fills."""
    name = queue.get_attr("shared_name").decode(errors="backslashreplace")
    _say(queue, f", which another user of shared_name={name!r} has to fill.", "nothing-enqueues")


def say_runner_failed(queue: tf.Operation, error: BaseException) -> None:
    """For a queue that stays open after an error has ended its runner."""
    cause = messages.cause_of(error) if isinstance(error, tf.errors.OpError) else error
    _say(queue, f", whose runner has ended with {type(error).__name__}: {cause}.", "input-failed")


def say_states_not_saved(take: tf.Operation) -> None:
    """For a state saver whose sequences all wait for a state that the call does not save."""
    warn_once(
        f"{location_of(take)}: Session.run is waiting for the state saver, whose sequences go on "
        "only once their states are saved. With each batch, run the op that save_state returns for "
        "each of initial_states. [states-not-saved]"
    )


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
    queues = [filled for runner in runners for filled in runner.fills]
    facts = dict.fromkeys([*_pools(queues), *_conditions(steps), *_opaque_ops(steps)])
    activity = " ".join(facts) or "It is still reading and preprocessing the rows for this call."
    _say(queue, f", which its runner fills. {activity} The call goes on waiting.", "slow-input")


def _pools(queues: Sequence[tf.Operation]) -> list[str]:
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
        feeder: A thread that has enqueued to it, if any has.
    """
    enqueues, is_imported = ops.users(queue, ops.ENQUEUES), not queue.traceback
    tensors = ", ".join(f"'{tensor.name}'" for tensor in consumer.outputs)
    feed = f"Feed {tensors}, or map that to your own input in import_graph_def."
    if not enqueues and queue.get_attr("shared_name"):
        say_shared(queue)
    elif not enqueues:
        cause = "the graph has no op that fills it, as when a model is frozen with its input"
        _say(queue, f", but {cause}. {feed}", "nothing-enqueues")
    elif is_imported and not feeder and not placeholder_behind(queue):
        cause = "it was imported without its runner, which only a meta graph holds"
        _say(queue, f", but {cause}. {feed}", "nothing-enqueues")
    else:
        duty = f"the script has to run '{enqueues[0].name}' ({location_of(enqueues[0])})"
        facts = " ".join([*_pools([queue]), _feeding(feeder)])
        _say(queue, f". It has no runner, so {duty}. {facts}", "feeder-stalled")


def _feeding(feeder: threading.Thread | None) -> str:
    places = threads.places()
    if feeder is None:
        others = [f", and thread {t.name!r} is at {at}" for t, at in places.items()]
        return f"Nothing has been enqueued yet{''.join(others)}."
    if feeder is _caller():
        return "The waiting thread has enqueued too few rows: enqueue more before this call."
    if not feeder.is_alive():
        return (
            f"Thread {feeder.name!r} did, but has ended. If it had no more rows, let it run the "
            "queue's close()."
        )
    return f"Thread {feeder.name!r} has done so, and is now at {places.get(feeder, 'work')}."


def say_feeder_blocked(enqueue: tf.Operation, full: tf.Operation, feeder: threading.Thread) -> None:
    """For an enqueue that waits because no thread is going to take from a full queue.

    Args:
        enqueue: The op.
        full: Its queue, or the one that runners pass its rows on to.
        feeder: The thread that runs it.
    """
    if feeder is threading.main_thread():
        remedy = "Raise the queue's capacity, or enqueue from another thread."
    else:
        remedy = (
            "The script is waiting for that enqueue: run the queue's "
            "close(cancel_pending_enqueues=True) first, and catch CancelledError in the thread."
        )
    queue = ops.queue_of(enqueue)
    source = "it" if full is queue else f"'{ops.display_name(full)}', which its rows go to"
    warn_once(
        f"{location_of(enqueue)}: thread {feeder.name!r} is waiting for room in queue "
        f"'{ops.display_name(queue)}', and no thread takes from {source}. {remedy} "
        "[feeder-blocked]",
        key=(location_of(enqueue), "feeder-blocked"),
    )
