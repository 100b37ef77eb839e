"""Waiting for rows in Python, where Ctrl-C and timeouts work and a stall can be explained."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

import tensorflow.compat.v2 as tf

STALL_SECONDS = 5.0


class Patience:
    """How long one `Session.run` waits.

    Attributes:
        on_stall: Called once per wait that outlasts `STALL_SECONDS`.
        waited: The seconds spent waiting so far.
    """

    def __init__(self, timeout_in_ms: int) -> None:
        self._deadline = time.monotonic() + timeout_in_ms / 1000 if timeout_in_ms > 0 else None
        self.on_stall: Callable[[], None] | None = None
        self.waited = 0.0

    def wait(self, condition: threading.Condition, is_ready: Callable[[], object]) -> None:
        """`condition.wait_for`, which raises DeadlineExceededError when the call's time is up."""
        start = time.monotonic()
        try:
            if condition.wait_for(is_ready, self._remaining(STALL_SECONDS)):
                return
            if self.on_stall and self._remaining(None) != 0:
                self.on_stall()
            if not condition.wait_for(is_ready, self._remaining(None)):
                raise tf.errors.DeadlineExceededError(
                    None, None, "Timed out waiting for notification: the queue had too few rows."
                )
        finally:
            self.waited += time.monotonic() - start

    def _remaining(self, most: float | None) -> float | None:
        if self._deadline is None:
            return most
        left = max(self._deadline - time.monotonic(), 0)
        return left if most is None else min(left, most)
