"""What became of each pipeline in this process, and the lines about it on stderr."""

from __future__ import annotations

import dataclasses
import time
from typing import Any

from tf1compat import _config
from tf1compat._diagnostics import short_runs, timings
from tf1compat._diagnostics.errors import UnsupportedPipelineError
from tf1compat._diagnostics.log import forget_warnings, warn_once
from tf1compat._diagnostics.reasons import Reason


@dataclasses.dataclass
class Entry:
    """One queue that the script takes rows from, with all that feeds it.

    Attributes:
        engine: "data"; "pump" if tf.data fills a real queue; or "queues" for stock runners.
        reason: Why a real queue is used. None under `--engine queues`.
        plan: The stages, as `describe` gives them.
        stays_local: Why the tf.data service does not run it, if one was asked for.
        waited: Seconds that the script spent waiting for its rows.
        first_wait: The part of that before its first rows.
        first_rows_at: When those came, as a monotonic time.
    """

    queue: str
    location: str
    engine: str
    reason: Reason | None = None
    passes: tuple[str, ...] = ()
    plan: dict[str, Any] | None = None
    stays_local: str | None = None
    waited: float = 0.0
    first_wait: float = 0.0
    first_rows_at: float | None = None

    def note_wait(self, seconds: float) -> None:
        """Adds a wait that has just ended."""
        self.waited += seconds
        if self.first_rows_at is None:
            self.first_wait, self.first_rows_at = seconds, time.monotonic()


_pipelines: dict[tuple[str, str, str, Reason | None], Entry] = {}


def record(pipeline: Entry, warns: bool = True) -> Entry:
    """Adds a pipeline, and returns its entry, which Sessions that run the same code share.

    Args:
        pipeline: What became of it.
        warns: Whether a real queue gets a line on stderr.

    Raises:
        UnsupportedPipelineError: It keeps a real queue, in strict mode.
    """
    key = pipeline.queue, pipeline.location, pipeline.engine, pipeline.reason
    entry = _pipelines.setdefault(key, pipeline)
    if pipeline.stays_local:
        name = f"{pipeline.location}: queue '{pipeline.queue}'"
        warn_once(f"{name} stays in this process because it {pipeline.stays_local}. [stays-local]")
    if pipeline.reason and not _config.current().explain and (warns or _config.current().strict):
        _announce(pipeline, pipeline.reason)
    return entry


def replace(entry: Entry, **changes: Any) -> Entry:
    """Records that a running pipeline has changed its engine."""
    _pipelines.pop((entry.queue, entry.location, entry.engine, entry.reason), None)
    return record(dataclasses.replace(entry, **changes))


def _announce(pipeline: Entry, reason: Reason) -> None:
    subject = f"{reason.location}: queue '{pipeline.queue}'"
    ending = f"{reason.remedy} [{reason.id}]"
    if _config.current().strict:
        raise UnsupportedPipelineError(
            f"{subject} needs a real queue because {reason.cause}, and strict mode allows none. "
            + ending
        )
    state = "stays on threads" if pipeline.engine == "queues" else "becomes a real queue"
    warn_once(f"{subject} {state} because {reason.cause}. {reason.effect} {ending}")


def pipelines() -> list[Entry]:
    """The pipelines so far, oldest first."""
    return list(_pipelines.values())


def has_real_queue() -> bool:
    """Whether any pipeline could not stay on tf.data alone."""
    return any(pipeline.reason for pipeline in pipelines())


def clear() -> None:
    """Forgets the pipelines, and what has been said about them."""
    _pipelines.clear()
    timings.clear()
    short_runs.clear()
    forget_warnings()
