"""What the check of a whole script found."""

from __future__ import annotations

import collections
import dataclasses
import textwrap
from typing import Any, Literal

from tf1compat._diagnostics.reasons import Reason
from tf1compat._migrate.check.findings import CannotCheck, Verdict

Status = Literal["different", "not-checked", "real-queue", "same", "unused"]

_JSON_VERSION = 1
# From the status that decides a script's own to the one that yields to all others.
_COUNTED: dict[Status, str] = {
    "different": "different on tf.data",
    "not-checked": "not checked",
    "real-queue": "on a real queue and not compared",
    "same": "the same on stock queues and on tf.data",
    "unused": "unused",
}


@dataclasses.dataclass(frozen=True)
class Outcome:
    """The result for one queue that the script takes rows from.

    Attributes:
        consumer: The name of the op through which the rows were taken, if any were.
        verdict: The comparison, if one was made.
        reason: Why the queue stays real, if it does.
        error: Why the comparison could not be made, if it could not.
    """

    queue: str
    location: str
    consumer: str | None = None
    verdict: Verdict | None = None
    reason: Reason | None = None
    error: CannotCheck | None = None

    @property
    def status(self) -> Status:
        """The result in a word."""
        if self.verdict:
            return "same" if self.verdict.is_same else "different"
        return "real-queue" if self.reason else "not-checked" if self.error else "unused"

    def to_json(self) -> dict[str, Any]:
        """The entry, in the format that docs/check.md describes."""
        reason = self.reason and {
            name: getattr(self.reason, name) for name in ("id", "cause", "location", "remedy")
        }
        return {
            "queue": self.queue,
            "location": self.location,
            "consumer": self.consumer,
            "status": self.status,
            "comparison": self.verdict and self.verdict.to_json(),
            "reason": reason,
            "error": self.error and str(self.error),
        }

    def __str__(self) -> str:
        through = f", through '{self.consumer}'" if self.consumer else ""
        if reason := self.reason:
            text = f"It keeps a real queue, so nothing was compared.\n{reason.location}: "
            text += f"{reason.cause}. {reason.effect} {reason.remedy} [{reason.id}]"
        elif self.error:
            text = f"It could not be checked: {self.error}"
        else:
            text = str(self.verdict or "The script has built no op that takes rows from it.")
        return f"{self.location}: queue '{self.queue}'{through}\n{textwrap.indent(text, '  ')}"


@dataclasses.dataclass(frozen=True)
class ScriptVerdict:
    """The outcomes of all of a script's pipelines."""

    outcomes: tuple[Outcome, ...]

    @property
    def status(self) -> Status:
        """The worst status of a pipeline."""
        return min((o.status for o in self.outcomes), key=list(_COUNTED).index, default="unused")

    def to_json(self) -> dict[str, Any]:
        """The verdict, in the format that docs/check.md describes."""
        pipelines = [outcome.to_json() for outcome in self.outcomes]
        return {"version": _JSON_VERSION, "status": self.status, "pipelines": pipelines}

    def __str__(self) -> str:
        counts = collections.Counter(outcome.status for outcome in self.outcomes)
        parts = [f"{counts[status]} {text}" for status, text in _COUNTED.items() if counts[status]]
        return "\n\n".join([*map(str, self.outcomes), f"Pipelines: {'; '.join(parts)}."])
