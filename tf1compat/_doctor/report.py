"""What `doctor` has found. docs/doctor.md describes each field."""

from __future__ import annotations

import dataclasses
from typing import Literal

# Goes up when a field is removed or changes its meaning, and not when one is added.
FORMAT_VERSION = 1

Verdict = Literal["clear", "doubtful", "blocked"]


@dataclasses.dataclass(frozen=True)
class Finding:
    """One thing at one place. A fault of the installation has no file."""

    id: str
    severity: Literal["blocker", "note"]
    message: str
    file: str | None = None
    cell: int | None = None
    line: int | None = None
    blocks: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class ScriptVerdict:
    """What to expect of one script or notebook."""

    file: str
    verdict: Verdict
    command: str


@dataclasses.dataclass(frozen=True)
class Report:
    """The result for a project. Each file is named relative to `folder`."""

    folder: str
    files: int
    findings: list[Finding]
    scripts: list[ScriptVerdict]
    commands: list[str]

    @property
    def is_blocked(self) -> bool:
        """Whether any finding is a blocker."""
        return any(finding.severity == "blocker" for finding in self.findings)
