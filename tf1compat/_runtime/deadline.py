"""Waiting for rows in Python, where Ctrl-C and timeouts work and a stall can be explained."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

import tensorflow.compat.v2 as tf

STALL_SECONDS = 5.0


class Deadline:
    """How long one `Session.run` may wait.

    Attributes:
        on_stall: Called once for each wait that is long enough to need explaining.
        stall_seconds: How long a wait has to be for that.
        waited: The seconds spent waiting so far.
    """

    def __init__(self, timeout_in_ms: int) -> None:
        self._end = time.monotonic() + timeout_in_ms / 1000 if timeout_in_ms > 0 else None
        self.on_stall: Callable[[], None] | None = None
        self.stall_seconds, self.waited = STALL_SECONDS, 0.0

    def wait(self, condition: threading.Condition, is_ready: Callable[[], object]) -> None:
        """`condition.wait_for`, which raises DeadlineExceededError when the call's time is up."""
        if self.wait_briefly(condition, is_ready, self.stall_seconds):
            return
        if self.on_stall and (self._end is None or time.monotonic() < self._end):
            self.on_stall()
        while not self.wait_briefly(condition, is_ready, None):
            self.check()

    def check(self) -> None:
        """Raises DeadlineExceededError if the call's time is up."""
        if self._end is not None and time.monotonic() >= self._end:
            raise tf.errors.DeadlineExceededError(
                None, None, "Timed out waiting for notification: the queue had too few rows."
            )

    def wait_briefly(
        self, condition: threading.Condition, is_ready: Callable[[], object], most: float | None
    ) -> bool:
        """Waits for `most` seconds or until the deadline, and returns whether `is_ready` holds."""
        start = time.monotonic()
        if self._end is not None:
            left = max(self._end - start, 0)
            most = left if most is None else min(left, most)
        try:
            return bool(condition.wait_for(is_ready, most))
        finally:
            self.waited += time.monotonic() - start
