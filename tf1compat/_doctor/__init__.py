"""Reads a project, runs none of it, and says what stands between it and a run.

    files ──► sources ──► outline ──► project ──► checks ──► examine ──► Report
                                         └──────► scripts ─────┘

`sources` finds and parses the files, `outline` records each one's scopes and conditions, and
`project` resolves imports and names across files. Each of the `checks` reports what it sees.
`scripts` works out which lines each script is sure to reach, which is what makes a fault a blocker.
"""

from tf1compat._doctor.examine import examine
from tf1compat._doctor.report import FORMAT_VERSION, Finding, Report, ScriptVerdict

__all__ = ["FORMAT_VERSION", "Finding", "Report", "ScriptVerdict", "examine"]
