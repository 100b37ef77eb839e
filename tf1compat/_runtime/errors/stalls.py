"""The lines that tell why a `Session.run` has been waiting."""

from __future__ import annotations

import tensorflow.compat.v2 as tf

from tf1compat._diagnostics.log import warn_once
from tf1compat._diagnostics.reasons import location_of
from tf1compat._graph import ops


def say_not_started(queue: tf.Operation) -> None:
    """For a queue whose runner has no threads yet."""
    warn_once(
        f"{location_of(queue)}: Session.run is waiting for queue '{ops.display_name(queue)}', "
        "whose runner has not been started. It goes on waiting. Call "
        "tf.train.start_queue_runners(sess) after building the pipeline and before this call. "
        "[runners-not-started]"
    )


def say_waiting_for_workers(queue: tf.Operation) -> None:
    """For a queue that the tf.data service fills, whose own client retries in silence."""
    warn_once(
        f"{location_of(queue)}: queue '{ops.display_name(queue)}' is waiting for tf.data service "
        "workers. Check that one is running. The input cannot end while a lost worker is away: "
        "restart it on the same host and port. [waiting-for-workers]"
    )
