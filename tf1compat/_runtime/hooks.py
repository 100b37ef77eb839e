"""Every change that the runtime makes to TensorFlow's QueueRunner and Session classes."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat import _report, _settings, _tensorflow
from tf1compat._compiler.stages import as_op
from tf1compat._reasons import Reason
from tf1compat._runtime import shutdown
from tf1compat._runtime.compilation import stock_entry
from tf1compat._runtime.run import Server
from tf1compat._runtime.session import SessionState
from tf1compat._runtime.starter import GraphNotes

_runner_thread = threading.local()


def install() -> None:
    """Patches the classes, or if a private name has gone, only reports that they stay stock."""
    runner = tf.compat.v1.train.QueueRunner
    _wrap(runner, "create_threads", _watch_threads)
    shutdown.install()
    if gone := _tensorflow.missing():
        _wrap(runner, "create_threads", functools.partial(_create_stock_threads, gone[0]))
        return
    session = _tensorflow.session_class()
    _wrap(runner, "__init__", _note_runner)
    _wrap(runner, "create_threads", _create_threads)
    _wrap(runner, "_run", _run_thread)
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


def _server(session: Any, create: bool = False) -> Server | None:
    """The Session's server. It needs none while its graph has no runner."""
    server = getattr(session, "_tf1compat", None)
    if server is None and (create or _expects_runners(session)):
        server = vars(session).setdefault("_tf1compat", Server(SessionState(session)))
        shutdown.close_at_exit(server.state)
    return server


def _expects_runners(session: Any) -> bool:
    return hasattr(session.graph, "_tf1compat") and _settings.current().engine == "data"


# QueueRunner


def _note_runner(stock: Any, runner: Any, *args: Any, **kwargs: Any) -> None:
    stock(runner, *args, **kwargs)
    if _is_made_of_ops(runner):
        GraphNotes.of(runner.enqueue_ops[0].graph).runners.append(runner)


def _is_made_of_ops(runner: Any) -> bool:
    """TF1 accepts any fetch as an enqueue op, and complains only in the thread that runs it."""
    parts = [getattr(runner.queue, "queue_ref", runner.queue), runner.close_op, runner.cancel_op]
    return all(isinstance(op, tf.Operation | tf.Tensor) for op in [*runner.enqueue_ops, *parts])


def _watch_threads(stock: Any, runner: Any, sess: Any, *args: Any, **kwargs: Any) -> Any:
    threads = stock(runner, sess, *args, **kwargs)
    # With a Coordinator there is one more, which waits for it and prints nothing.
    shutdown.wait_at_exit(threads[: len(runner.enqueue_ops)], sess)
    return threads


def _create_threads(
    stock: Any, runner: Any, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
) -> list[threading.Thread]:
    if isinstance(sess, _tensorflow.session_class()) and _is_made_of_ops(runner):
        server = _server(sess, create=True)
        if server and as_op(runner.enqueue_ops[0]).graph is sess.graph:
            for other in sess.graph.get_collection(tf.compat.v1.GraphKeys.QUEUE_RUNNERS):
                if isinstance(other, tf.compat.v1.train.QueueRunner) and _is_made_of_ops(other):
                    server.state.notes.link(other)
            # Threads that only wait for a dataset must not keep the process alive.
            daemon |= server.state.start(runner, coord)
    return stock(runner, sess, coord=coord, daemon=daemon, start=start)


def _create_stock_threads(gone: str, stock: Any, runner: Any, *args: Any, **kwargs: Any) -> Any:
    if _settings.current().engine == "data":
        entry = stock_entry(as_op(getattr(runner.queue, "queue_ref", runner.queue)))
        entry.reason = Reason("missing-hook", f"this TensorFlow has no {gone}", entry.location)
        _report.record(entry)
    return stock(runner, *args, **kwargs)


def _run_thread(stock: Any, runner: Any, sess: Any, enqueue_op: Any, coord: Any = None) -> None:
    """The stock loop does the bookkeeping. `make_callable` gives it our step for its enqueue op."""
    server = getattr(sess, "_tf1compat", None)
    if server is None or runner not in server.state.notes.runners:
        return stock(runner, sess, enqueue_op, coord)
    state = server.state
    link = state.notes.link(runner)
    pipeline = state.pipeline_of(link)
    _runner_thread.step = pipeline and state.step_for(link, pipeline)
    try:
        stock(runner, sess, enqueue_op, coord)
    except Exception as error:
        state.runner_failed(link, error)
        raise
    finally:
        _runner_thread.step = None
        if pipeline:
            pipeline.thread_ended(link)


# Session


def _do_run(
    stock: Any, session: Any, handle: Any, targets: Any, fetches: Any, feeds: Any, *rest: Any
) -> list[Any]:
    server = _server(session)
    if server is None or handle is not None:
        return stock(session, handle, targets, fetches, feeds, *rest)
    timeout_in_ms = _tensorflow.timeout_in_ms(rest[0]) if rest[0] else 0
    return server.run(
        targets, fetches, feeds, timeout_in_ms, lambda *call: stock(session, None, *call, *rest)
    )


def _make_callable(
    stock: Any, session: Any, fetches: Any, feed_list: Any = None, accept_options: bool = False
) -> Callable[..., Any]:
    if step := getattr(_runner_thread, "step", None):
        return step
    direct = stock(session, fetches, feed_list, accept_options)
    server = _server(session)
    if server is None or feed_list is not None:
        return direct  # With feeds, it goes through `Session.run`.
    needs = server.needs(*_tensorflow.flat_fetches(session, fetches), {})
    if server.is_stock(needs) and not needs.counters:
        return direct

    def call(*args: Any, **kwargs: Any) -> Any:
        if server.is_stock(needs) and not server.state.pipelines:
            return direct(*args, **kwargs)
        return session.run(fetches, None, *args, **kwargs)

    return call


def _partial_run_setup(stock: Any, session: Any, fetches: Any, feeds: Any = None) -> Any:
    handle = stock(session, fetches, feeds)
    if server := _server(session):
        fed = _tensorflow.flat_fetches(session, feeds or [])[1]
        server.leave_to_tensorflow(*_tensorflow.flat_fetches(session, fetches), fed)
    return handle


def _make_callable_from_options(stock: Any, session: Any, options: Any) -> Any:
    result = stock(session, options)
    if server := _server(session):
        fed = [*options.feed, *(link.to_tensor for link in options.tensor_connection)]
        wanted = [*options.fetch, *options.target]
        wanted += [link.from_tensor for link in options.tensor_connection]
        feeds = _tensorflow.flat_fetches(session, fed)[1]
        server.leave_to_tensorflow(*_tensorflow.flat_fetches(session, wanted), feeds)
    return result


def _close(stock: Any, session: Any) -> None:
    if server := getattr(session, "_tf1compat", None):
        server.state.close()
    stock(session)
