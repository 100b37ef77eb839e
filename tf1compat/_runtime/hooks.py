"""What TensorFlow's QueueRunner and Session methods do under the layer.

Each hook takes the stock method first, and then that method's own arguments.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._diagnostics.reasons import Reason, location_of
from tf1compat._graph.ops import as_op
from tf1compat._runtime import engine, shutdown
from tf1compat._runtime.graph_state import GraphState
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._runtime.run import RunHandler
from tf1compat._runtime.session import SessionState
from tf1compat._tf import patches, private, sessions
from tf1compat._tf.protocols import Coordinator, Runner, Session

Method = Callable[..., Any]

_runner_thread = threading.local()


def install() -> None:
    """Patches the classes. If a private name is missing, runners stay stock and say so."""
    patches.wrap("runner_threads", _watch_threads)
    shutdown.install()
    if gone := private.missing():
        patches.wrap("runner_threads", functools.partial(_create_stock_threads, gone[0]))
        return
    patches.wrap("runner_init", _note_runner)
    patches.wrap("runner_threads", _create_threads)
    patches.wrap("runner_loop", _run_thread)
    patches.wrap_run(lambda session: handler.run if (handler := _handler(session)) else None)
    patches.wrap("session_fetches", _parse_fetches)
    patches.wrap("session_callable", _make_callable)
    patches.wrap("session_partial_run", _partial_run_setup)
    patches.wrap("session_callable_from_options", _make_callable_from_options)
    patches.wrap("session_close", _close)


def pipelines_of(session: Session) -> list[Pipeline]:
    """The compiled pipelines that have been started in a Session."""
    handler = _existing_handler(session)
    return handler.state.all_pipelines() if handler else []


def _handler(session: Session, create: bool = False) -> RunHandler | None:
    """The Session's handler. It needs none while its graph has no queue."""
    handler = _existing_handler(session)
    if handler is None and (create or GraphState.is_needed(session.graph)):
        handler = vars(session).setdefault("_tf1compat", RunHandler(SessionState(session)))
        shutdown.close_at_exit(handler.state)
    return handler


def _existing_handler(session: Session) -> RunHandler | None:
    return getattr(session, "_tf1compat", None)


# QueueRunner


class _RunnerThread(threading.Thread):
    """A thread of a compiled runner.

    A buffer may pause below its queue's capacity, to save memory. A script that waits for the
    runners to end before it dequeues relies on the whole capacity.
    """

    coordinator: Coordinator | None
    on_wait: weakref.WeakMethod[Callable[[], None]]

    def join(self, timeout: float | None = None) -> None:
        self._note_wait()
        super().join(timeout)

    def is_alive(self) -> bool:
        self._note_wait()
        return super().is_alive()

    def _note_wait(self) -> None:
        is_stopping = self.coordinator and self.coordinator.should_stop()
        if not is_stopping and (on_wait := self.on_wait()):
            on_wait()


def _note_runner(stock: Method, runner: Runner, *args: Any, **kwargs: Any) -> None:
    stock(runner, *args, **kwargs)
    if _is_made_of_ops(runner):
        GraphState.of(runner.enqueue_ops[0].graph).queue_runners.append(runner)


def _queue_of(runner: Runner) -> tf.Operation | tf.Tensor:
    return getattr(runner.queue, "queue_ref", runner.queue)


def _is_made_of_ops(runner: Runner) -> bool:
    """TF1 accepts any fetch as an enqueue op, and complains only in the thread that runs it."""
    parts = [*runner.enqueue_ops, _queue_of(runner), runner.close_op, runner.cancel_op]
    return all(isinstance(part, tf.Operation | tf.Tensor) for part in parts)


def _watch_threads(stock: Method, runner: Runner, sess: Session, *args: Any, **kwargs: Any) -> Any:
    threads = stock(runner, sess, *args, **kwargs)
    # With a Coordinator there is one more, which waits for it and prints nothing.
    shutdown.wait_at_exit(threads[: len(runner.enqueue_ops)], sess)
    return threads


def _create_threads(
    stock: Method,
    runner: Runner,
    sess: Session,
    coord: Coordinator | None = None,
    daemon: bool = False,
    start: bool = False,
) -> list[threading.Thread]:
    pipeline = None
    if sessions.is_session(sess) and _is_made_of_ops(runner):
        handler = _handler(sess, create=True)
        if handler and runner.enqueue_ops[0].graph is sess.graph:
            for other in sess.graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS):
                if isinstance(other, tf.compat.v1.train.QueueRunner) and _is_made_of_ops(other):
                    handler.state.graph_state.info_for(other)
            pipeline = handler.state.start(runner, coord)
    if pipeline is None:
        return stock(runner, sess, coord=coord, daemon=daemon, start=start)
    # Threads that only wait for a dataset must not keep the process alive.
    threads = stock(runner, sess, coord=coord, daemon=True, start=start)
    for thread in threads:
        thread.__class__ = _RunnerThread
        thread.coordinator, thread.on_wait = coord, weakref.WeakMethod(pipeline.fill_to_capacity)
    return threads


def _create_stock_threads(
    gone: str, stock: Method, runner: Runner, *args: Any, **kwargs: Any
) -> Any:
    if _config.current().engine == "data":
        queue, cause = as_op(_queue_of(runner)), f"this TensorFlow has no {gone}"
        engine.report_stock(queue, Reason("missing-hook", cause, location_of(queue)))
    return stock(runner, *args, **kwargs)


def _run_thread(
    stock: Method,
    runner: Runner,
    sess: Session,
    enqueue_op: tf.Operation,
    coord: Coordinator | None = None,
) -> None:
    """The stock loop does the bookkeeping. `make_callable` gives it our step for its enqueue op."""
    handler = _existing_handler(sess)
    if handler is None or runner not in handler.state.graph_state.queue_runners:
        return stock(runner, sess, enqueue_op, coord)
    state = handler.state
    info = state.graph_state.info_for(runner)
    pipeline = state.pipeline_of(info)
    _runner_thread.is_stock = pipeline is None
    _runner_thread.step = pipeline and state.step_for(info, pipeline)
    try:
        stock(runner, sess, enqueue_op, coord)
    except Exception as error:
        state.runner_failed(info, error)
        raise
    finally:
        _runner_thread.step, _runner_thread.is_stock = None, False
        handler.annotate_runner_errors()
        if pipeline:
            pipeline.thread_ended(info)


# Session


def _parse_fetches(
    stock: Method, graph: tf.Graph, fetches: Any, feeds: Any, feed_handles: Any = None
) -> Any:
    """Parses a flat list of fetches once, which saves as much time as serving a call takes."""
    if feed_handles or not GraphState.exists(graph):
        return stock(graph, fetches, feeds, feed_handles)
    flat = fetches if type(fetches) in (list, tuple) else (fetches,)
    known, key = GraphState.of(graph).parsed_fetches, (type(fetches), *map(id, flat))
    if key not in known and all(isinstance(fetch, tf.Tensor | tf.Operation) for fetch in flat):
        tensors = frozenset(fetch.ref() for fetch in flat if isinstance(fetch, tf.Tensor))
        known[key] = stock(graph, fetches, {}), tensors
    parsed, tensors = known.get(key, (None, frozenset()))
    return parsed if parsed and tensors.isdisjoint(feeds) else stock(graph, fetches, feeds)


def _make_callable(
    stock: Method,
    session: Session,
    fetches: Any,
    feed_list: Any = None,
    accept_options: bool = False,
) -> Method:
    # Only once, since a py_func that runs in that thread may call this too.
    if step := vars(_runner_thread).pop("step", None):
        return step
    direct = stock(session, fetches, feed_list, accept_options)
    handler = _handler(session)
    if handler is None or feed_list is not None:
        return direct  # With feeds, it goes through `Session.run`.
    uses = handler.uses(*sessions.flat_fetches(session, fetches), {})
    if not (uses.queues or uses.counters):
        return direct
    is_runner = getattr(_runner_thread, "is_stock", False)
    is_stock = handler.is_stock(uses) and not uses.counters

    def call(*args: Any, **kwargs: Any) -> Any:
        if not (is_stock or (handler.is_stock(uses) and not handler.state.pipelines)):
            return session.run(fetches, None, *args, **kwargs)
        if not is_runner:
            return handler.run_stock(uses, lambda: direct(*args, **kwargs))
        try:
            return direct(*args, **kwargs)
        except tf.errors.InvalidArgumentError as error:
            handler.note_runner_error(error)
            raise

    return call


def _partial_run_setup(stock: Method, session: Session, fetches: Any, feeds: Any = None) -> str:
    handle = stock(session, fetches, feeds)
    _leave_to_tensorflow(session, fetches, feeds or [])
    return handle


def _make_callable_from_options(stock: Method, session: Session, options: Any) -> Method:
    result, connections = stock(session, options), options.tensor_connection
    fetches = [*options.fetch, *options.target, *(c.from_tensor for c in connections)]
    _leave_to_tensorflow(session, fetches, [*options.feed, *(c.to_tensor for c in connections)])
    return result


def _leave_to_tensorflow(session: Session, fetches: Any, feeds: Any) -> None:
    if handler := _handler(session):
        _, fed = sessions.flat_fetches(session, feeds)
        handler.leave_to_tensorflow(*sessions.flat_fetches(session, fetches), fed)


def _close(stock: Method, session: Session) -> None:
    if handler := _existing_handler(session):
        handler.state.close()
    stock(session)
