"""`tf1compat doctor`: what stands between a project and a run."""

from __future__ import annotations

import argparse
import collections
import dataclasses
import json
import os
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tf1compat._doctor import Finding, Report

HELP = {
    "help": "say whether a project will run, without running it",
    "description": "Read a project, and list what blocks a run and what only may matter.",
    "epilog": "Exit code: 0 if nothing blocks a run, 1 if something does, 2 for bad usage.",
}

_HEADINGS = {"blocker": "Blocks a run", "note": "May matter"}
_VERDICTS = {"clear": "Should run", "doubtful": "May stop", "blocked": "Blocked"}
_LONGEST_LIST = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of the subcommand."""
    parser.add_argument("path", metavar="FOLDER", type=Path, help="the project, or one script")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def main(arguments: argparse.Namespace) -> int:
    """Prints the report, and returns the exit code."""
    from tf1compat import _doctor

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    report = _doctor.examine(arguments.path)
    if arguments.format == "json":
        contents = {"version": _doctor.FORMAT_VERSION, **dataclasses.asdict(report)}
        print(json.dumps(contents, indent=2))
    else:
        for line in _as_text(report):
            # A file's name may hold control characters, or bytes that are no text.
            print(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "?", line))
    return int(report.is_blocked)


def _as_text(report: Report) -> Iterator[str]:
    yield f"Read {report.files} {'file' if report.files == 1 else 'files'}."
    for severity, heading in _HEADINGS.items():
        groups = collections.defaultdict(list)
        for finding in report.findings:
            if finding.severity == severity:
                groups[finding.id, finding.message].append(finding)
        if groups:
            yield from ("", f"{heading}:")
        for (kind, message), findings in sorted(groups.items()):
            yield from _wrap(f"{message} [{kind}]", "  - ")
            if places := [_place(finding) for finding in findings if finding.file]:
                yield from _wrap(_listed(places), "    at ")
            if blocked := sorted({script for finding in findings for script in finding.blocks}):
                yield from _wrap(_listed(blocked), "    blocks ")
    if report.scripts:
        yield from ("", "Scripts:")
    for verdict, label in _VERDICTS.items():
        if files := [script.file for script in report.scripts if script.verdict == verdict]:
            yield from _wrap(_listed(files), f"  {label}: ")
    yield from ("", "Try:")
    yield from (f"  {command}" for command in report.commands)


def _place(finding: Finding) -> str:
    parts = (finding.file, finding.cell and f"cell_{finding.cell}", finding.line)
    return ":".join(str(part) for part in parts if part)


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _LONGEST_LIST
    ending = f", and {more} more (see --format json)" if more > 0 else ""
    return ", ".join(items[:_LONGEST_LIST]) + ending


def _wrap(text: str, lead: str) -> list[str]:
    return textwrap.wrap(
        text,
        shutil.get_terminal_size((1000, 0)).columns,  # Lines in a file stay whole.
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
