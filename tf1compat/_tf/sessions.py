"""What TensorFlow's public API does not offer on Sessions and Coordinators."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow.compat.v2 as tf

from tf1compat._tf import private
from tf1compat._tf.protocols import Coordinator, Runner, Session


def is_session(value: object) -> bool:
    """Whether it is a `Session` or an `InteractiveSession`, and not a wrapper around one."""
    return isinstance(value, private.lookup("session"))


def session_config(session: Session) -> tf.compat.v1.ConfigProto:
    """The configuration that the session was made with."""
    return session._config


def is_closed(session: Session | None) -> bool:
    """Whether the session is closed or gone. This works even where `missing()` names something."""
    return session is None or getattr(session, "_closed", False)


def flat_fetches(session: Session, fetches: Any) -> tuple[list[tf.Operation], list[tf.Tensor]]:
    """The ops and the tensors in anything that `Session.run` accepts as fetches."""
    handler = private.lookup("fetch_handler")(session.graph, fetches, {})
    return handler.targets(), handler.fetches()


def reported_error(coordinator: Coordinator | None) -> BaseException | None:
    """The exception that `coordinator.join` is going to raise."""
    info = getattr(coordinator, "_exc_info_to_raise", None)
    return info[1] if info else None


def has_threads(runner: Runner, session: Session) -> bool:
    """Whether any of a QueueRunner's threads is still at work in the Session."""
    return runner._runs_per_session.get(session, 0) > 0


def raw_callable(
    session: Session,
    fetches: Sequence[tf.Tensor] = (),
    targets: Sequence[tf.Operation] = (),
    feeds: Sequence[tf.Tensor] = (),
    *,
    inline: bool = False,
) -> Callable[..., list[Any]]:
    """A session call that bypasses the layer, and Python's checks and conversions of feeds.

    With `inline`, its ops run in the calling thread.
    """
    options = _inline_options() if inline else None
    session._extend_graph()
    fetch_list = [tensor._as_tf_output() for tensor in fetches]
    target_list = [op._c_op for op in targets]
    feed_list = [tensor._as_tf_output() for tensor in feeds]

    def call(*values: Any) -> list[Any]:
        feed_dict = dict(zip(feed_list, values, strict=True))
        try:
            return session._call_tf_sessionrun(options, feed_dict, fetch_list, target_list, None)
        except UnicodeDecodeError as error:
            # TensorFlow fails to raise an error whose message quotes data that is not UTF-8.
            message = error.object.decode(errors="backslashreplace").replace("\0", "\\x00")
            raise tf.errors.InvalidArgumentError(None, None, message) from None

    return call


@functools.cache
def _inline_options() -> Any:
    options = tf.compat.v1.RunOptions(inter_op_thread_pool=-1)
    return private.lookup("new_buffer")(options.SerializeToString())
