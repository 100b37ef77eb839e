"""Every change that the runtime makes to TensorFlow's QueueRunner and Session classes."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _config
from tf1compat._compiler.backends.session import stock_entry
from tf1compat._diagnostics import report
from tf1compat._diagnostics.reasons import Reason
from tf1compat._graph.ops import as_op
from tf1compat._runtime import shutdown
from tf1compat._runtime.engine import GraphState
from tf1compat._runtime.run import RunHandler
from tf1compat._runtime.session import SessionState
from tf1compat._tf import private, sessions

_runner_thread = threading.local()


def install() -> None:
    """Patches the classes, or if a private name has gone, only reports that they stay stock."""
    queue_runner = tf.compat.v1.train.QueueRunner
    _wrap(queue_runner, "create_threads", _watch_threads)
    shutdown.install()
    if gone := private.missing():
        _wrap(queue_runner, "create_threads", functools.partial(_create_stock_threads, gone[0]))
        return
    session = sessions.session_class()
    _wrap(queue_runner, "__init__", _note_runner)
    _wrap(queue_runner, "create_threads", _create_threads)
    _wrap(queue_runner, "_run", _run_thread)
    _wrap(session, "_do_run", _do_run)
    _wrap(session, "make_callable", _make_callable)
    _wrap(session, "partial_run_setup", _partial_run_setup)
    _wrap(session, "_make_callable_from_options", _make_callable_from_options)
    _wrap(session, "close", _close)


def _wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces a method with one that calls `wrapper(stock method, self, ...)`."""
    stock = getattr(owner, name)

    @functools.wraps(stock)
    def method(*args: Any, **kwargs: Any) -> Any:
        return wrapper(stock, *args, **kwargs)

    setattr(owner, name, method)


def _handler(session: Any, create: bool = False) -> RunHandler | None:
    """The Session's server. It needs none while its graph has no runner."""
    handler = getattr(session, "_tf1compat", None)
    if handler is None and (create or _expects_runners(session)):
        handler = vars(session).setdefault("_tf1compat", RunHandler(SessionState(session)))
        shutdown.close_at_exit(handler.state)
    return handler


def _expects_runners(session: Any) -> bool:
    return hasattr(session.graph, "_tf1compat") and _config.current().engine == "data"


# QueueRunner


def _note_runner(stock: Any, queue_runner: Any, *args: Any, **kwargs: Any) -> None:
    stock(queue_runner, *args, **kwargs)
    if _is_made_of_ops(queue_runner):
        GraphState.of(queue_runner.enqueue_ops[0].graph).queue_runners.append(queue_runner)


def _is_made_of_ops(queue_runner: Any) -> bool:
    """TF1 accepts any fetch as an enqueue op, and complains only in the thread that runs it."""
    parts = [
        getattr(queue_runner.queue, "queue_ref", queue_runner.queue),
        queue_runner.close_op,
        queue_runner.cancel_op,
    ]
    return all(
        isinstance(op, tf.Operation | tf.Tensor) for op in [*queue_runner.enqueue_ops, *parts]
    )


def _watch_threads(stock: Any, queue_runner: Any, sess: Any, *args: Any, **kwargs: Any) -> Any:
    threads = stock(queue_runner, sess, *args, **kwargs)
    # With a Coordinator there is one more, which waits for it and prints nothing.
    shutdown.wait_at_exit(threads[: len(queue_runner.enqueue_ops)], sess)
    return threads


def _create_threads(
    stock: Any,
    queue_runner: Any,
    sess: Any,
    coord: Any = None,
    daemon: bool = False,
    start: bool = False,
) -> list[threading.Thread]:
    if isinstance(sess, sessions.session_class()) and _is_made_of_ops(queue_runner):
        handler = _handler(sess, create=True)
        if handler and as_op(queue_runner.enqueue_ops[0]).graph is sess.graph:
            for other in sess.graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS):
                if isinstance(other, tf.compat.v1.train.QueueRunner) and _is_made_of_ops(other):
                    handler.state.graph_state.info_for(other)
            # Threads that only wait for a dataset must not keep the process alive.
            daemon |= handler.state.start(queue_runner, coord)
    return stock(queue_runner, sess, coord=coord, daemon=daemon, start=start)


def _create_stock_threads(
    gone: str, stock: Any, queue_runner: Any, *args: Any, **kwargs: Any
) -> Any:
    if _config.current().engine == "data":
        entry = stock_entry(as_op(getattr(queue_runner.queue, "queue_ref", queue_runner.queue)))
        entry.reason = Reason("missing-hook", f"this TensorFlow has no {gone}", entry.location)
        report.record(entry)
    return stock(queue_runner, *args, **kwargs)


def _run_thread(
    stock: Any, queue_runner: Any, sess: Any, enqueue_op: Any, coord: Any = None
) -> None:
    """The stock loop does the bookkeeping. `make_callable` gives it our step for its enqueue op."""
    handler = getattr(sess, "_tf1compat", None)
    if handler is None or queue_runner not in handler.state.graph_state.queue_runners:
        return stock(queue_runner, sess, enqueue_op, coord)
    state = handler.state
    runner = state.graph_state.info_for(queue_runner)
    pipeline = state.pipeline_of(runner)
    _runner_thread.step = pipeline and state.step_for(runner, pipeline)
    try:
        stock(queue_runner, sess, enqueue_op, coord)
    except Exception as error:
        state.runner_failed(runner, error)
        raise
    finally:
        _runner_thread.step = None
        if pipeline:
            pipeline.thread_ended(runner)


# Session


def _do_run(
    stock: Any, session: Any, handle: Any, targets: Any, fetches: Any, feeds: Any, *rest: Any
) -> list[Any]:
    handler = _handler(session)
    if handler is None or handle is not None:
        return stock(session, handle, targets, fetches, feeds, *rest)
    timeout_in_ms = sessions.timeout_in_ms(rest[0]) if rest[0] else 0
    return handler.run(
        targets, fetches, feeds, timeout_in_ms, lambda *call: stock(session, None, *call, *rest)
    )


def _make_callable(
    stock: Any, session: Any, fetches: Any, feed_list: Any = None, accept_options: bool = False
) -> Callable[..., Any]:
    if step := getattr(_runner_thread, "step", None):
        return step
    direct = stock(session, fetches, feed_list, accept_options)
    handler = _handler(session)
    if handler is None or feed_list is not None:
        return direct  # With feeds, it goes through `Session.run`.
    uses = handler.uses(*sessions.flat_fetches(session, fetches), {})
    if handler.is_stock(uses) and not uses.counters:
        return direct

    def call(*args: Any, **kwargs: Any) -> Any:
        if handler.is_stock(uses) and not handler.state.pipelines:
            return direct(*args, **kwargs)
        return session.run(fetches, None, *args, **kwargs)

    return call


def _partial_run_setup(stock: Any, session: Any, fetches: Any, feeds: Any = None) -> Any:
    handle = stock(session, fetches, feeds)
    if handler := _handler(session):
        fed = sessions.flat_fetches(session, feeds or [])[1]
        handler.leave_to_tensorflow(*sessions.flat_fetches(session, fetches), fed)
    return handle


def _make_callable_from_options(stock: Any, session: Any, options: Any) -> Any:
    result = stock(session, options)
    if handler := _handler(session):
        fed = [*options.feed, *(runner.to_tensor for runner in options.tensor_connection)]
        wanted = [*options.fetch, *options.target]
        wanted += [runner.from_tensor for runner in options.tensor_connection]
        feeds = sessions.flat_fetches(session, fed)[1]
        handler.leave_to_tensorflow(*sessions.flat_fetches(session, wanted), feeds)
    return result


def _close(stock: Any, session: Any) -> None:
    if handler := getattr(session, "_tf1compat", None):
        handler.state.close()
    stock(session)
