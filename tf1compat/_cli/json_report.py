"""The JSON report that `run --report` writes and `explain` shows."""

from __future__ import annotations

import dataclasses
from typing import Any

from tf1compat._diagnostics import report

Json = dict[str, Any]

# Goes up when a field is removed or changes its meaning, and not when one is added.
FORMAT_VERSION = 1


def as_json() -> Json:
    """The pipelines and the shims used so far, in the format that docs/commands.md describes."""
    from tf1compat import shims

    return {
        "version": FORMAT_VERSION,
        "pipelines": [_entry(pipeline) for pipeline in report.pipelines()],
        "shims": [{"name": use.name, "replacement": use.replacement} for use in shims.used()],
    }


def _entry(pipeline: report.Entry) -> Json:
    entry = dataclasses.asdict(pipeline)
    del entry["waited"]
    entry["passes"] = list(pipeline.passes)
    if pipeline.reason:
        entry["reason"]["remedy"] = pipeline.reason.remedy
    return entry
