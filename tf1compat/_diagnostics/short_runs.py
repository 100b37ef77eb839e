"""Notices a line of the script that starts one short-lived pipeline after another.

A dataset takes about half a second to compile and start, and stock runners next to nothing. A
script that builds its input anew for every few batches never wins that time back.
"""

from __future__ import annotations

import dataclasses
import time

# The least that a row costs on stock runners, and that a dataset therefore saves.
_SECONDS_PER_ROW = 5e-5
# The part of the script's time that starting datasets may cost.
_TOLERATED_LOSS = 0.1
_LOSSES_IN_A_ROW = 3


@dataclasses.dataclass
class Run:
    """What one compiled pipeline has cost and given.

    Attributes:
        startup: The seconds that it took to compile and to start.
        rows: How many rows the script has taken from it.
        has_failed: Whether it ended with an error.
    """

    startup: float = 0.0
    rows: int = 0
    has_failed: bool = False


@dataclasses.dataclass
class History:
    """The pipelines that one line of the script has started."""

    latest: Run = dataclasses.field(default_factory=Run)
    _started_at: float = 0.0
    _losses: int = 0

    def note_start(self) -> bool:
        """Notes that another one starts. Returns whether the last few were too short to pay."""
        now = time.monotonic()
        period, self._started_at = now - self._started_at, now
        loss = self.latest.startup - self.latest.rows * _SECONDS_PER_ROW
        # A pipeline that has given no rows yet is to run beside this one.
        is_loss = self.latest.rows and loss > _TOLERATED_LOSS * period
        # On stock runners, timing decides which rows arrive before an error.
        self._losses = self._losses + 1 if is_loss and not self.latest.has_failed else 0
        return self._losses >= _LOSSES_IN_A_ROW


_histories: dict[str, History] = {}


def history_of(location: str) -> History:
    """That of a line, given as "file:line"."""
    return _histories.setdefault(location, History())


def clear() -> None:
    """Forgets all lines."""
    _histories.clear()
