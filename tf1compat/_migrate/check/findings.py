"""What a comparison found."""

from __future__ import annotations

import dataclasses
from typing import Any, Literal

Method = Literal["exact", "multiset", "distribution"]
Status = Literal["same", "different", "unknown"]

_JSON_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Finding:
    """The result for one aspect, such as the shapes. A difference names the first instance."""

    aspect: str
    status: Status
    detail: str


@dataclasses.dataclass(frozen=True)
class Verdict:
    """All findings, with the weakest method that any values were compared by, and the reason."""

    method: Method
    reason: str
    findings: tuple[Finding, ...]

    @property
    def is_same(self) -> bool:
        """Whether no aspect differs. An unknown one counts as the same."""
        return all(finding.status != "different" for finding in self.findings)

    def adding(self, *findings: Finding) -> Verdict:
        """This verdict with more findings at its end."""
        return dataclasses.replace(self, findings=(*self.findings, *findings))

    def to_json(self) -> dict[str, Any]:
        """The verdict, in the format that docs/check.md describes."""
        return {"version": _JSON_VERSION, "same": self.is_same, **dataclasses.asdict(self)}

    def __str__(self) -> str:
        outcome = "No difference found." if self.is_same else "The pipelines differ."
        lines = [f"  {f.aspect:<13} {f.status:<10} {f.detail}" for f in self.findings]
        return "\n".join([f"{outcome} Method: {self.method}, because {self.reason}.", *lines])


class CannotCheck(RuntimeError):
    """The old pipeline does not run, so there is nothing to compare with."""


class NoBatch(CannotCheck):
    """A run of the old pipeline ended before its first batch."""


class Stalled(CannotCheck):
    """The old pipeline gave no batch in time. One of its threads may never return."""


class NewPipelineFailed(Exception):
    """Reading the new pipeline raised an error, which counts as a difference."""
