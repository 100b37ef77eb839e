"""What the layer uses of TensorFlow's Sessions, runners and Coordinators, which have no stubs.

Only this package uses their private members.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import tensorflow.compat.v2 as tf


class Session(Protocol):
    """A `Session` or an `InteractiveSession`."""

    graph: tf.Graph
    sess_str: bytes
    _config: tf.compat.v1.ConfigProto

    def run(self, fetches: Any, feed_dict: Any = None, *args: Any, **kwargs: Any) -> Any: ...
    def list_devices(self) -> Sequence[Any]: ...
    def close(self) -> None: ...
    def _extend_graph(self) -> None: ...
    def _call_tf_sessionrun(self, *arguments: Any) -> list[Any]: ...


# A weak reference: the layer must not keep the script's Session alive.
SessionRef = Callable[[], Session]


class Runner(Protocol):
    """A `QueueRunner`. One that came from a meta graph has the queue's op as its `queue`."""

    queue: tf.queue.QueueBase | tf.Operation
    enqueue_ops: Sequence[tf.Operation | tf.Tensor]
    close_op: tf.Operation
    cancel_op: tf.Operation
    queue_closed_exception_types: tuple[type[Exception], ...]
    _runs_per_session: Mapping[Session, int]

    def create_threads(self, sess: Session, coord: Any, daemon: bool, start: bool) -> Any: ...


class Coordinator(Protocol):
    """A `tf.train.Coordinator`."""

    def should_stop(self) -> bool: ...
    def wait_for_stop(self, timeout: float | None = None) -> bool: ...
