"""`--profile`: whether input holds the model up, where its time goes, and what would help."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from typing import Any

from tf1compat import _config
from tf1compat._diagnostics import cache_usage, report, timings
from tf1compat._diagnostics.log import logger

Json = dict[str, Any]

# A wait below this share of the run, or a saving below this share of the work, is not worth it.
_NOTABLE_WAIT, _NOTABLE_SAVING = 0.05, 0.2
# Shares of a pipeline's work below which a stage or an op gets no line.
_NOTABLE_WORK = 0.02
_MOST_OPS_SHOWN = 6
_MARGIN = 1.05


def show_profile(start: float) -> None:
    """Logs the profile of the run since `start`, a monotonic time."""
    for line in _lines(time.monotonic() - start):
        logger.info(line)


def profiles() -> list[Json]:
    """The figures of each pipeline on tf.data, in the format of the JSON report."""
    return [_profile(entry) for entry in report.pipelines() if entry.engine == "data"]


def _profile(entry: report.Entry) -> Json:
    stages = timings.stages_of(entry.queue, entry.location)
    fronts = [front for stage in stages for front in stage.fronts.values()]
    return {
        "queue": entry.queue,
        "location": entry.location,
        "waited": entry.waited,
        "first_wait": entry.first_wait,
        "stages": [_stage(s) for s in sorted(stages, key=lambda s: -s.seconds) if s.seconds],
        "cacheable_seconds": sum(s.ops.get(key, 0) for s in stages for key in s.cacheable),
        "cache_bytes": round(sum(front.needed for front in fronts)),
        "cache_bytes_cover_an_epoch": all(front.is_complete for front in fronts),
    }


def _stage(stage: timings.StageTime) -> Json:
    ops = sorted(stage.ops.items(), key=lambda item: -item[1])
    return {
        "stage": stage.stage,
        "detail": stage.detail,
        "location": stage.location,
        "seconds": stage.seconds,
        "ops": [{"op": op, "location": line, "seconds": seconds} for (op, line), seconds in ops],
    }


def _lines(total: float) -> Iterator[str]:
    entries, measured = report.pipelines(), profiles()
    waited = sum(entry.waited for entry in entries)
    yield f"waited {waited:.2f} s for input, {waited / total:.0%} of the run's {total:.2f} s"
    starts = [entry.first_rows_at for entry in entries if entry.first_rows_at]
    since = time.monotonic() - min(starts) if starts else total
    share = sum(entry.waited - entry.first_wait for entry in entries) / since
    if measured:
        verdict = "holds" if share >= _NOTABLE_WAIT else "does not hold"
        subject = "input" if len(measured) == len(entries) else "the input on tf.data"
        yield f"{subject} {verdict} the model up: {share:.0%} of the time since the first batch"
    for entry in entries:
        is_measured = entry.engine == "data"
        figure = f"{entry.waited:.2f} s" if is_measured else "not measured: it is a real queue"
        yield f"  {entry.location}: queue '{entry.queue}': {figure}"
        if is_measured:
            yield from _work(_profile(entry)["stages"])
    if size := _config.current().cache:
        usage = cache_usage.current()
        held = f"{usage.entries} results in {_as_size(usage.most_held)} of its {_as_size(size)}"
        yield f"the cache kept {held}" + (", and had no room for more" if usage.is_full else "")
    if share >= _NOTABLE_WAIT and (not size or cache_usage.current().is_full):
        yield from _advice(measured)


def _work(stages: list[Json]) -> Iterator[str]:
    total = sum(stage["seconds"] for stage in stages)

    def notable(parts: list[Json]) -> list[Json]:
        return [part for part in parts if part["seconds"] >= _NOTABLE_WORK * total]

    def line(part: Json, name: str) -> str:
        seconds = part["seconds"]
        return f"    {seconds / total:4.0%} {seconds:7.2f} s  {name}  {part['location']}"

    for stage in notable(stages):
        yield line(stage, stage["stage"])
        for op in notable(stage["ops"])[:_MOST_OPS_SHOWN]:
            yield line(op, "  " + op["op"])


def _advice(measured: list[Json]) -> Iterator[str]:
    # Each pipeline counts for as much as the script has waited for it.
    saved = waited = 0.0
    for profile in measured:
        wait = profile["waited"] - profile["first_wait"]
        work = sum(stage["seconds"] for stage in profile["stages"])
        saved += wait * profile["cacheable_seconds"] / work if work else 0
        waited += wait
    if saved < _NOTABLE_SAVING * waited:
        return
    size = _as_size(_MARGIN * sum(profile["cache_bytes"] for profile in measured))
    is_whole = all(profile["cache_bytes_cover_an_epoch"] for profile in measured)
    yield (
        f"{saved / waited:.0%} of that work gives the same results in every epoch. If the files do "
        f"not change, --cache {size} would keep {'them all' if is_whole else 'those seen so far'}; "
        "less helps in proportion."
    )


def _as_size(count: float) -> str:
    """A size as `--cache` takes it, rounded up."""
    if count > 2**30:
        return f"{math.ceil(count / 2**30 * 10) / 10:g}G"
    if count < 2**20:
        return f"{max(math.ceil(count / 2**10), 4)}K"
    return f"{math.ceil(count / 2**20)}M"
