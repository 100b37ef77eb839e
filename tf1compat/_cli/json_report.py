"""The JSON report that `run --report` writes and `explain` shows."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Any

from tf1compat import _config
from tf1compat._cli import profile
from tf1compat._diagnostics import cache_usage, report

Json = dict[str, Any]

# Goes up when a field is removed or changes its meaning, and not when one is added.
FORMAT_VERSION = 1


def as_json() -> Json:
    """The pipelines and the shims used so far, in the format that docs/commands.md describes."""
    from tf1compat.shims._core import usage

    return {
        "version": FORMAT_VERSION,
        "pipelines": [_entry(pipeline) for pipeline in report.pipelines()],
        "shims": [{"name": use.name, "replacement": use.replacement} for use in usage.used()],
        "unimplemented": [dataclasses.asdict(use) for use in usage.unimplemented()],
        "caches": [_cache()] if any("cache" in p.passes for p in report.pipelines()) else [],
        "profiles": profile.profiles() if _config.current().profile else [],
    }


def write_report(path: Path) -> None:
    """Writes this process's report."""
    path.write_text(_as_text(as_json()), encoding="utf-8")


def add_to_report(path: Path) -> None:
    """Merges this process's report into one that other processes may be adding to."""
    import fcntl

    ours = as_json()
    with path.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        contents = file.read()
        merged = json.loads(contents or _as_text(ours))
        for key in ("pipelines", "shims", "unimplemented"):
            # Tuples in a plan equal their stored form only after the same trip through JSON.
            merged[key] += [x for x in json.loads(_as_text(ours))[key] if x not in merged[key]]
        for key in ("caches", "profiles"):
            merged[key] = [*merged.get(key, ()), *ours[key]] if contents else ours[key]
        file.truncate(0)
        file.write(_as_text(merged))


def _as_text(contents: Json) -> str:
    return json.dumps(contents, indent=2) + "\n"


def _cache() -> Json:
    usage = cache_usage.current()
    figures = {"bytes": usage.most_held, "entries": usage.entries, "was_full": usage.is_full}
    return {"size": _config.current().cache, **figures}


def _entry(pipeline: report.Entry) -> Json:
    entry = dataclasses.asdict(pipeline)
    del entry["waited"], entry["first_wait"], entry["first_rows_at"]
    entry["passes"] = list(pipeline.passes)
    if pipeline.reason:
        entry["reason"]["remedy"] = pipeline.reason.remedy
    return entry
