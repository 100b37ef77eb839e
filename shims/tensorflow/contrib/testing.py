"""`tf.contrib.testing`: reads back the summaries that a test has written."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Package

__all__ = ["latest_event_file", "latest_events", "latest_summaries", "simple_values_from_events"]


def latest_event_file(base_dir: str) -> str | None:
    """The newest event file in a folder, if there is one."""
    return max(tf.gfile.Glob(os.path.join(base_dir, "events.*")), default=None)


def latest_events(base_dir: str) -> Iterable[Any]:
    """The events in `latest_event_file`."""
    path = latest_event_file(base_dir)
    return tf.train.summary_iterator(path) if path else []


def latest_summaries(base_dir: str) -> list[Any]:
    """Those of `latest_events` that hold a summary."""
    return [event for event in latest_events(base_dir) if event.HasField("summary")]


def simple_values_from_events(events: Iterable[Any], tags: Iterable[str]) -> dict[str, float]:
    """The value of each of `tags` at the highest step that has one."""
    in_order = sorted(events, key=lambda event: event.step)
    values = (value for event in in_order for value in event.summary.value)
    return {value.tag: value.simple_value for value in values if value.tag in tags}


_NAME = "tensorflow.contrib.testing"
_TODAY = "tf.compat.v1.train.summary_iterator"
SHIMS = [
    Package(_NAME, [__name__], _TODAY),
    Package(f"{_NAME}.python.framework.util_test", [__name__], _TODAY),
]
