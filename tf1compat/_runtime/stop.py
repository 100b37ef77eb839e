"""Stops a script at the start of its input, for `explain` and `check`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import tensorflow.compat.v2 as tf

from tf1compat._graph import ops
from tf1compat._runtime.pipeline import Pipeline
from tf1compat._tf import sessions
from tf1compat._tf.hidden_ops import hidden_ops
from tf1compat._tf.protocols import Session

# Each is called at the stop, while the script's Session is still open, with the compiled pipelines
# and with whether the script was starting its runners with a Coordinator.
listeners: list[Callable[[Session, list[Pipeline], bool], None]] = []


def close_real_queues(session: Session, queues: Iterable[tf.Operation]) -> None:
    """Wakes the threads that wait at these queues. Those that other jobs may share stay open."""
    closes = []
    for queue in queues:
        if not (session.sess_str and queue.get_attr("shared_name")):
            with hidden_ops(queue.graph).building(), tf.device(queue.device):
                closes.append(ops.build_on(queue, "QueueClose", cancel_pending_enqueues=True))
    if closes:
        sessions.raw_callable(session, targets=closes)()
